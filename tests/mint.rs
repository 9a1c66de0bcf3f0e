//! An engine on another version of glam talks to Wakeline through mint.

use wakeline::{Body, Pose, Sim};

#[test]
fn vectors_and_rotations_cross_between_versions_of_glam() {
    let velocity: mint::Vector3<f32> = engine_glam::Vec3::new(1.0, 2.0, 3.0).into();
    let quarter_left: mint::Quaternion<f32> =
        engine_glam::Quat::from_rotation_y(std::f32::consts::FRAC_PI_2).into();
    let mut sim = Sim::new();
    let pose = Pose::at(velocity).with_rotation(quarter_left.into());
    let body = sim.add_body(Body::new(pose).velocity(velocity)).unwrap();
    sim.step(2.0).unwrap();

    let matrix: mint::ColumnMatrix4<f32> = sim.pose(body).unwrap().matrix().into();
    let bow = engine_glam::Mat4::from(matrix).transform_point3(engine_glam::Vec3::NEG_Z);
    assert!(bow.distance(engine_glam::Vec3::new(2.0, 6.0, 9.0)) < 1e-5, "{bow}");
}
