use wakeline::{Load, Scene, Stage};

const START: &str = "[[body]]\nname = 'probe'\n";

#[test]
fn a_bad_file_gets_its_line_its_key_and_the_cause() {
    // The fault is on the last line of each.
    let cases = [
        ("veloctiy = [0, 0, 1]", "`veloctiy` is not a key of this body; did you mean `velocity`?"),
        ("[[emiter]]", "did you mean `emitter`?"),
        ("[water]\nzzz = 1", "the keys are current, turbulence"),
        ("radius = nan", "`radius` must be a finite number"),
        ("position = [0, -inf, 0]", "`position` must be a finite number"),
        ("radius = 1e300", "`radius` must be a number under"),
        ("radius = '1'", "`radius` must be a finite number, not the text"),
        ("position = [0, 1]", "`position` must be three numbers"),
        ("forward = [0, 0, 0]", "`forward` must be finite and not zero"),
        ("forward = [0, 2, 0]", "`forward` is parallel to `up`"),
        ("forward = [1, 0, 0]\nup = [-3, 0, 0]", "`up` must be finite, not zero and not parallel"),
        ("count = 1.5", "`count` must be a whole number"),
        ("count = 5_000_001", "`count` makes too many entities: the limit is 5000000"),
        ("on = 'probe'", "a cycle is not allowed"),
        ("radius = 2,5", "decimal comma"),
        ("position = [0,5, 1, 2]", "decimal comma"),
        ("[[submarine]]\ntorpedo = { thrust = 6,5 }", "decimal comma"),
        ("[[emitter]]\non = “probe”", "curly quote"),
        ("[[emitter]]\non = 'probe'\nrate = -1", "`rate` must be from 0.0"),
        ("[[emitter]]\non = 'probe'\nrate = 1e30", "`rate` must be from 0.0"),
        ("[[emitter]]\non = 'probe'\ncolor = '#12é45'", "`color` must be \"#rrggbb\""),
        (
            "[[emitter]]\non = 'prob'",
            "`on` is \"prob\", which is the name of nothing in this scene; did you mean `probe`?",
        ),
        ("[[emitter]]", "`on` is missing"),
        (
            "[[emitter]]\non = 'probe'\nradius_curve = [[0.5, 1], [0.2, 1]]",
            "`radius_curve` must have its keys in order",
        ),
        (
            "[[emitter]]\non = 'probe'\nradius_curve = [[0, 1], [0, 1], [0, 1], [0, 1], [0, 1], [0, 1], [0, 1], [0, 1], [0, 1]]",
            "from 1 to 8 keys, not 9",
        ),
        (
            "[[emitter]]\non = 'probe'\ncolor_curve = [0, '#ffffff']",
            "`color_curve` must be a list of keys",
        ),
        ("[[emitter]]\non = 'probe'\nsize = [1, -1, 1]", "`size` must be from 0.0"),
        ("[[emitter]]\non = 'probe'\nshape = 'torus'", "`shape` must be one of point, line"),
        (
            "[[emitter]]\non = 'probe'\ndirection = [0, 0, 0]",
            "`direction` must be finite and not zero",
        ),
        ("[[emitter]]\non = 'probe'\nduration = 2\nperiod = 1", "`period` must"),
        (
            "[[emitter]]\non = 'probe'\nchildren = { children = {} }",
            "`children` cannot have children",
        ),
        ("[[emitter]]\non = 'probe'\n[emitter.children]\ncount = 1001", "1000"),
        ("[[field]]", "is missing"),
        ("[[field]]\non = 'probe'\nkind = 'fan'", "`kind` must be one of jet, vortex, sink"),
        ("[[field]]\non = 'probe'\nkind = 'jet'\nrange = 0", "`range` must be from 0.001"),
        ("[[emitter]]\nonn = 'probe'", "did you mean `on`?"),
        ("[[camera]]", "`target` is missing"),
        ("[[camera]]\ntarget = 'probe'\nmass = 0", "`mass` must be above 0"),
        (
            "[[camera]]\ntarget = 'probe'\nview = 'top'",
            "`view` must be one of chase, fixed, first_person",
        ),
        ("[[camera]]\ntarget = 'probe'\ncount = 1e7", "too many cameras"),
        ("[[torpedo]]\ncount = 1e18", "too many torpedoes"),
        ("[[submarine]]\nname = 'probe'", "`name` is \"probe\", a duplicate"),
        ("[[submarine]]\n[submarine.torpedo]\nlifetime = 0", "`lifetime` must be above 0"),
        ("[[action]]\nat = 1\ndo = 'fire'\non = 'probe'", "a body; this action needs a submarine"),
        ("[[action]]\nat = 1\non = 'probe'\ndo = 'explode'", "`do` must be one of fire, steer"),
        ("[[action]]\ndo = 'despawn'\non = 'probe'\nat = -1", "`at` must be from 0.0"),
        (
            "[[action]]\nat = 1\ndo = 'steer'\non = 'probe'\nyaw = 2",
            "`yaw` must be from -1.0 to 1.0",
        ),
        ("\"\\u001b[2J\" = 1", "`\\u{1b}[2J` is not a key"),
    ];
    for (rest, expected) in cases {
        let text = format!("{START}{rest}");
        let error = Scene::parse(&text).unwrap_err();
        assert!(error.to_string().contains(expected), "{rest}: {error}");
        assert_eq!(error.line(), Some(text.lines().count()), "{rest}: {error}");
    }
}

#[test]
fn a_newer_format_is_named_before_its_unknown_keys() {
    let error = Scene::parse("whales = 3\nformat = 2").unwrap_err().to_string();
    assert!(error.starts_with("line 2: `format` is 2, which needs a newer Wakeline"), "{error}");
}

#[test]
fn size_nesting_and_encoding_have_clear_limits() {
    let message = |bytes: &[u8]| Scene::parse(bytes).unwrap_err().to_string();
    assert!(message(&vec![b' '; (16 << 20) + 1]).contains("16 MiB"));
    for nested in ["[".repeat(100_000), "{a=".repeat(100_000)] {
        assert!(message(format!("a = {nested}").as_bytes()).contains("nested too deeply"));
    }
    assert!(
        message(format!("{}a = 1", "a.".repeat(100_000)).as_bytes()).contains("nested too deeply")
    );
    assert!(message(b"seed = 1\n# caf\xe9").starts_with("line 2: this is not UTF-8"));
    for unmarked in [&b"s\0e\0e\0d\0=\x001\0"[..], b"\0s\0e\0e\0d\0=\x001"] {
        assert!(message(unmarked).ends_with("byte-order mark; save the file as UTF-8"));
    }
}

#[test]
fn a_rate_that_floods_is_refused_by_its_line_unless_a_load_scales_it() {
    let scene = Scene::parse(format!("{START}[[emitter]]\non = 'probe'\nrate = 1e8")).unwrap();
    let error = Stage::new(&scene, Load::default()).unwrap_err().to_string();
    assert!(
        error.starts_with("`rate` on line 5 keeps more bubbles alive than the limit"),
        "{error}"
    );
    assert!(Stage::new(&scene, Load::default().bubbles(1000)).is_ok());
}
