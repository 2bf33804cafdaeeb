//! What the page does by itself: recording and playing.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_render::{AnimationFrame, request_animation_frame};
use gloo_timers::callback::Timeout;
use trainyard::unstable::{Recording, Watch};
use yew::prelude::*;

use crate::results::Run;
use crate::same::Same;
use crate::state::{Action, Dispatch, Look};
use crate::worker::{Client, Reply, Request};

/// Calls `act` once `key` has stayed the same for `delay_ms`.
#[hook]
pub fn use_settled<K: PartialEq + 'static, F: FnOnce() + 'static>(key: K, delay_ms: u32, act: F) {
    use_effect_with(key, move |_| {
        let timeout = Timeout::new(delay_ms, act);
        || drop(timeout)
    });
}

/// Records `watch` by running `run` again in `client`. Until that is done it gives the last recording.
#[hook]
pub fn use_recording(
    client: &Same<Client>,
    run: &Same<Run>,
    watch: Option<Watch>,
) -> Option<(Watch, Same<Recording>)> {
    let recorded = use_state(|| None::<(Same<Run>, Watch, Same<Recording>)>);
    let (client, asked, keep) = (client.clone(), run.clone(), recorded.setter());
    use_settled((run.clone(), watch), 120, move || {
        let Some(watch) = watch else { return };
        let request = Request::Record { input: (*asked.input).clone(), watch };
        let on_reply = move |reply| {
            if let Some(Reply::Recorded(recording)) = reply {
                keep.set(Some((asked.clone(), watch, Same::new(recording))));
            }
        };
        client.ask(request, on_reply.into());
    });
    (*recorded).clone().filter(|(of, ..)| of == run).map(|(_, watch, recording)| (watch, recording))
}

/// Moves the cursor with every frame while `is_playing`.
#[hook]
pub fn use_playback(is_playing: bool, dispatch: &Dispatch) {
    type Pending = Rc<RefCell<Option<AnimationFrame>>>;

    fn next_frame(pending: &Pending, last_ms: Option<f64>, dispatch: Dispatch) {
        let later = pending.clone();
        let frame = request_animation_frame(move |now_ms| {
            next_frame(&later, Some(now_ms), dispatch.clone());
            // A hidden tab gets no frames, and should not jump when it returns.
            let seconds = last_ms.map_or(0.0, |last_ms| (now_ms - last_ms).min(100.0) / 1e3);
            dispatch.dispatch(Action::Look(Look::Advance(seconds)));
        });
        pending.replace(Some(frame));
    }

    let dispatch = dispatch.clone();
    use_effect_with(is_playing, move |is_playing| {
        let pending = Pending::default();
        if *is_playing {
            next_frame(&pending, None, dispatch);
        }
        move || drop(pending.take())
    });
}
