//! The `profiling` feature, as a game that uses puffin sees it.

use std::collections::BTreeSet;

use profiling::puffin::{self, GlobalFrameView, Reader, Stream};
use wakeline::{Load, Scene, Stage};

fn add_names(stream: &Stream, offset: u64, view: &puffin::FrameView, names: &mut BTreeSet<String>) {
    for scope in Reader::with_offset(stream, offset).unwrap().map(Result::unwrap) {
        names.insert(view.scope_collection().fetch_by_id(&scope.id).unwrap().name().to_string());
        add_names(stream, scope.child_begin_position, view, names);
    }
}

#[test]
fn every_phase_of_every_scene_and_the_packing_show_under_their_own_names() {
    let view = GlobalFrameView::default();
    puffin::set_scopes_on(true);
    let mut expected = BTreeSet::from(["step", "pack"].map(String::from));
    for (_, file) in Scene::built_in() {
        let mut stage = Stage::new(&Scene::parse(file).unwrap(), Load::default()).unwrap();
        stage.sim_mut().set_profiling(true);
        stage.step(0.1).unwrap();
        stage.sim().pack_all_bubbles(&mut Vec::new()).unwrap();
        expected.extend(stage.sim().phases().iter().map(|phase| phase.name.to_owned()));
    }
    profiling::finish_frame!();

    let (view, mut names) = (view.lock(), BTreeSet::new());
    for thread in view.latest_frame().unwrap().unpacked().ok().unwrap().thread_streams.values() {
        add_names(&thread.stream, 0, &view, &mut names);
    }
    assert_eq!(names, expected);
}
