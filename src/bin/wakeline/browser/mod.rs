//! The program as a WebAssembly module, for the page in `web/site`.
//!
//! The page writes a [`Request`] as JSON into the mailbox, calls [`answer`], and reads the reply
//! from the same place. Keys, the mouse and touches come through miniquad's loader instead.
//! `picture` is the demo, and `headless` runs a scene with no picture, as under Node.

mod choices;
mod headless;
mod picture;

use std::cell::RefCell;

use serde::Deserialize;
use serde_json::{Value, json};
use wakeline::{EffectLibrary, Scene};

use choices::{Choices, Refusal, Reply};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Scenes {},
    Keys {},
    Effects {},
    OpenPicture { is_by_touch: bool },
    Search {},
    Show(Choices),
    Press(picture::Button),
    Frame { has_slept: bool },
    Start(Choices),
    Resume(Vec<u8>),
    WarmUp {},
    TimeFrames { count: u16 },
    RunUntil { time: f64, hz: f64 },
}

thread_local! {
    static MAILBOX: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes the mailbox `length` bytes long, and gives its address.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn mailbox(length: usize) -> *mut u8 {
    MAILBOX.with_borrow_mut(|bytes| {
        bytes.resize(length, 0);
        bytes.as_mut_ptr()
    })
}

/// Replaces the request in the mailbox with its reply, and gives the length of that.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn answer() -> usize {
    let request = serde_json::from_slice(&MAILBOX.take()).map_err(Refusal::new);
    let reply = match request.and_then(execute) {
        Ok(value) => json!({ "value": value }),
        Err(refusal) => json!({ "refusal": refusal }),
    };
    MAILBOX.set(reply.to_string().into_bytes());
    MAILBOX.with_borrow(Vec::len)
}

fn execute(request: Request) -> Reply {
    match request {
        Request::Scenes {} => Scene::built_in().map(|(name, text)| describe(name, text)).collect(),
        Request::Keys {} => {
            Ok(Scene::keys().map(|key| json!([key.table, key.name, key.meaning])).collect())
        }
        Request::Effects {} => Ok(json!(EffectLibrary::BUILT_IN_FILE)),
        Request::OpenPicture { is_by_touch } => picture::open(is_by_touch),
        Request::Search {} => picture::search(),
        Request::Show(choices) => picture::show(&choices),
        Request::Press(button) => picture::press(button),
        Request::Frame { has_slept } => picture::frame(has_slept),
        Request::Start(choices) => headless::start(&choices),
        Request::Resume(saved) => headless::resume(&saved),
        Request::WarmUp {} => headless::warm_up(),
        Request::TimeFrames { count } => headless::time_frames(count),
        Request::RunUntil { time, hz } => headless::run_until(time, hz),
    }
}

fn describe(name: &str, text: &str) -> Reply<Value> {
    let scene = choices::parse(name, text)?;
    let quantities = scene.quantities(wakeline::Load::default());
    Ok(json!({ "name": name, "text": text, "quantities": quantities }))
}
