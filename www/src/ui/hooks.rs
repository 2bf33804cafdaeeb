//! What the page does by itself: running, recording, playing and keeping the address.

use std::cell::RefCell;
use std::rc::Rc;

use gloo_events::EventListener;
use gloo_render::{AnimationFrame, request_animation_frame};
use gloo_timers::callback::Timeout;
use trainyard::unstable::{Recording, Watch};
use yew::prelude::*;

use crate::address;
use crate::canvas::window;
use crate::engine::{Client, Reply, Request};
use crate::state::{Action, Dispatch, Look, Run, Same, State, Status};

/// Calls `act` once `key` has stayed the same for `delay_ms`.
#[hook]
pub fn use_settled<K: PartialEq + 'static, F: FnOnce() + 'static>(key: K, delay_ms: u32, act: F) {
    use_effect_with(key, move |_| {
        let timeout = Timeout::new(delay_ms, act);
        || drop(timeout)
    });
}

/// Runs the input whenever it changes. The callback stops the run.
#[hook]
pub fn use_engine(state: &UseReducerHandle<State>) -> Callback<MouseEvent> {
    let client = use_memo((), |()| Client::default());
    let (input, may_be_long, dispatch, engine) =
        (state.input.clone(), state.may_be_long, state.dispatcher(), client.clone());
    let fit = state.scenario_to_fit();
    let is_recalled = state.status == Status::Finished;
    let pause_for_typing = if state.run.is_some() { 150 } else { 0 };
    use_settled(input.clone(), pause_for_typing, move || {
        if is_recalled {
            return engine.stop();
        }
        let request = Request::Run { input: (*input).clone(), may_be_long, fit };
        engine.ask(
            request,
            Callback::from(move |reply| dispatch.dispatch(Action::Hear(input.clone(), reply))),
        );
    });
    use_callback((), move |_, ()| client.stop())
}

/// Writes the state to the address, and follows Back and Forward.
#[hook]
pub fn use_address(state: &UseReducerHandle<State>) {
    // The input and the study that the address holds. `None` after the address has changed under the page.
    let written = use_mut_ref(|| None);
    let (dispatch, forgotten) = (state.dispatcher(), written.clone());
    use_effect_with((), move |()| {
        let listener = EventListener::new(&window(), "popstate", move |_| {
            forgotten.replace(None);
            dispatch.dispatch(Action::Navigate);
        });
        || drop(listener)
    });
    written.borrow_mut().get_or_insert_with(|| (state.input.clone(), state.study.clone()));
    // A link that would not open stays in the address while its message shows.
    let is_held = |state: &State| {
        state.status == Status::Starting
            || state.notice.as_ref().is_some_and(|notice| notice.is_error)
    };
    let key = (state.input.clone(), state.view, state.study.clone(), is_held(state));
    let latest = state.clone();
    use_settled(key, 300, move || {
        // Yew can yield before it runs effects, so the key may be out of date by now.
        let state = &*latest;
        if !is_held(state) {
            let State { input, view, study, .. } = state;
            let before = written.replace(Some((input.clone(), study.clone())));
            let is_new = before.is_some_and(|(was, of)| *was != **input || study.is_step_from(&of));
            address::write(input, (*view).into(), study, is_new);
        }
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
