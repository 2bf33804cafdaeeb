//! The frame of the page: what surrounds the editor and the views.

mod clicks;
mod columns;
mod export;
mod gallery;
mod header;
mod keep;
mod keys;
mod lesson;
mod manual;
mod search;
mod share;
mod status;

use yew::prelude::*;

use crate::editor::{Editor, EditorProps};
use crate::effects::{files, use_store};
use crate::state::{Action, Dispatch, Mode, State, Status};
use crate::views::{Results, study};
use crate::widgets::panes::{Layout, Pane, Panes};
use crate::widgets::{OpenButton, Tooltip, icon_button, icons, on};

#[component]
pub fn App() -> Html {
    let store = use_store();
    let (is_dragging, panes) = (use_state_eq(|| false), use_state_eq(Layout::default));
    clicks::use_double_click_guard();
    // Asking for other results brings them back into sight.
    let (layout, asked) = (
        panes.clone(),
        store.as_ref().map(|(state, _)| (state.study.mode, state.view.tab, state.view.selection)),
    );
    use_effect_with(asked, move |_| {
        if layout.full() == Some("editor") {
            layout.set(layout.showing(Pane::Views));
        }
    });
    let Some((state, dispatch)) = store else { return Html::default() };

    let is_lesson = !state.controls.is_empty();
    let drag = |is_over: bool| {
        let is_dragging = is_dragging.setter();
        move |event: &DragEvent| {
            let data = event.data_transfer()?;
            if is_lesson || !data.types().includes(&"Files".into(), 0) {
                return None;
            }
            event.prevent_default();
            is_dragging.set(is_over);
            data.files()
        }
    };
    let (over, leave, release, opener) = (drag(true), drag(false), drag(false), dispatch.clone());
    let ondragover = move |event| {
        over(&event);
    };
    let ondragleave = move |event| {
        leave(&event);
    };
    let ondrop = move |event| files::open(release(&event), opener.clone());
    // Only the editor is there in every mode.
    let full = panes.full().filter(|pane| *pane == "editor" || state.study.mode == Mode::Run);
    html! {
        <ContextProvider<Panes> context={panes.clone()}>
            <div class={classes!("page", is_lesson.then_some("lesson"))} style={panes.style()} data-full={full}
                {ondragover} {ondrop}>
                {header(&state, &dispatch)}
                if is_lesson {
                    <lesson::Controls editor={editor_props(&state, &dispatch)} keys={state.controls.clone()} />
                }
                {main(&state, &dispatch)}
                if !is_lesson {
                    <keep::Keep
                        input={state.input.clone()} view={state.view} study={state.study.clone()}
                        can_undo={state.history.can_undo()} can_redo={state.history.can_redo()} dispatch={dispatch.clone()} />
                    <Editor ..editor_props(&state, &dispatch) />
                }
                if let Some(unmapped) = &state.unmapped {
                    <columns::Columns input={unmapped.input.clone()} file={unmapped.file.clone()} dispatch={dispatch.clone()} />
                }
                if let Some(place) = &state.manual {
                    <manual::Reader place={place.clone()} dispatch={dispatch.clone()} />
                }
                if *is_dragging {
                    <div class="drop-zone" {ondragleave}>
                        <p>{"Drop a trace, data or a scenario"}<small>{"It stays in your browser."}</small></p>
                    </div>
                }
                <Tooltip />
            </div>
        </ContextProvider<Panes>>
    }
}

fn editor_props(state: &State, dispatch: &Dispatch) -> EditorProps {
    EditorProps {
        input: state.input.clone(),
        owners: state.run.as_ref().map(|run| run.owners.clone()).unwrap_or_default(),
        model_names: state.model_names.clone(),
        error: if let Status::Refused(error) = &state.status { Some(error.clone()) } else { None },
        revealed: state.revealed.clone(),
        dispatch: dispatch.clone(),
    }
}

fn header(state: &State, dispatch: &Dispatch) -> Html {
    let (input, is_lesson) = (state.input.clone(), !state.controls.is_empty());
    let current_run = if state.is_stale() { None } else { state.run.clone() };
    let open_manual = on(dispatch, || Action::Manual(Some(manual::FIRST_PAGE.to_owned())));
    html! {
        <header>
            <header::Title input={input.clone()} />
            {study::modes(&state.study, is_lesson, dispatch)}
            <div class="help">
                if !is_lesson {
                    <search::Search run={state.run.clone()} dispatch={dispatch.clone()} />
                }
                {icon_button(icons::BOOK, "Manual", open_manual)}
                <keys::Keys is_playing={state.view.is_playing} dispatch={dispatch.clone()} />
            </div>
            <nav aria-label="Scenario">
                <gallery::Gallery dispatch={dispatch.clone()} />
                <OpenButton label="Open" class="quiet" dispatch={dispatch.clone()} />
                <export::Exports run={current_run} dispatch={dispatch.clone()} />
                <share::Share {input} view={state.view} study={state.study.clone()} dispatch={dispatch.clone()} />
                {lesson::way_out()}
            </nav>
        </header>
    }
}

fn main(state: &State, dispatch: &Dispatch) -> Html {
    // An edit is answered so soon that dimming for it would only flicker.
    let is_stale = state.is_stale() && state.status != Status::Starting;
    let is_busy = matches!(state.status, Status::Starting | Status::Running(_));
    html! {
        <main aria-busy={is_busy.to_string()}>
            {status::banners(state, is_stale, dispatch)}
            if let (Some(run), Mode::Run) = (&state.run, state.study.mode) {
                <Results run={run.clone()} view={state.view} job_filter={state.job_filter.clone()}
                    {is_stale} is_final={!is_busy} dispatch={dispatch.clone()} />
            }
            if state.run.is_none() && state.status == Status::Starting {
                <p class="loading" role="status">{"Starting the engine…"}</p>
            }
            {study::view(state, is_stale, dispatch)}
        </main>
    }
}
