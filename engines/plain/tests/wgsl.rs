//! The shader is valid on the plainest device, and agrees with the library.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Module, ShaderStage, TypeInner};
use wakeline::{Pose, Sprite, Viewpoint, wgsl};

fn module() -> Module {
    naga::front::wgsl::parse_str(wgsl::SOURCE)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl::SOURCE)))
}

#[test]
fn the_shader_is_valid_with_no_optional_capability_and_no_compute_stage() {
    let module = module();
    Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();
    let entries: Vec<_> =
        module.entry_points.iter().map(|entry| (entry.name.as_str(), entry.stage)).collect();
    let [vertex, fragment] = [ShaderStage::Vertex, ShaderStage::Fragment];
    assert_eq!(
        entries,
        [
            ("place", vertex),
            ("draw", fragment),
            ("cover", vertex),
            ("lay_over_linear", fragment),
            ("lay_over_encoded", fragment)
        ]
    );
}

#[test]
fn each_uniform_is_where_the_shader_reads_it() {
    let view = Viewpoint::new(Pose::at([1.0, 2.0, 3.0]), 90.0, 2.0, 0.1, 99.0).unwrap();
    let uniforms = wgsl::Uniforms::new(&view, (800, 400)).projection([7.0; 16]).fog(0.25);
    let module = module();
    let (_, view_type) =
        module.types.iter().find(|(_, it)| it.name.as_deref() == Some("View")).unwrap();
    let TypeInner::Struct { members, span } = &view_type.inner else { panic!("it is no struct") };
    assert_eq!(*span as usize, uniforms.as_bytes().len());
    let expected: [(&str, &[f32]); 9] = [
        ("clip_from_view", &[7.0; 16]),
        ("eye", &[1.0, 2.0, 3.0]),
        ("fog", &[0.25]),
        ("right", &[1.0, 0.0, 0.0]),
        ("width", &[800.0]),
        ("up", &[0.0, 1.0, 0.0]),
        ("height", &[400.0]),
        ("forward", &[0.0, 0.0, -1.0]),
        ("focal_length", &[200.0]),
    ];
    assert_eq!(members.len(), expected.len());
    for (member, (name, values)) in members.iter().zip(expected) {
        let words = uniforms.as_bytes()[member.offset as usize..].as_chunks().0;
        let found: Vec<f32> =
            words[..values.len()].iter().copied().map(f32::from_ne_bytes).collect();
        assert_eq!((member.name.as_deref(), &found[..]), (Some(name), values));
    }
}

#[test]
fn its_constants_are_those_of_a_sprite() {
    for (name, value) in [
        ("OPACITY", Sprite::OPACITY),
        ("LEAST_RADIUS", Sprite::LEAST_RADIUS),
        ("LARGEST_POINT", Sprite::LARGEST_POINT),
    ] {
        assert!(wgsl::SOURCE.contains(&format!("const {name} = {value:?};")), "{name}");
    }
}
