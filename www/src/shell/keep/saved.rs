//! The scenarios that are saved by name.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use trainyard::unstable::{Draft, Shared};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlDialogElement, HtmlInputElement};
use yew::prelude::*;

use crate::effects::storage::{self, Outcome};
use crate::same::Same;
use crate::state::{Action, Dispatch};
use crate::widgets::{icon, icons};

const REFUSED: &str = "The browser's storage is full or turned off. Share can save a file instead.";
const ABOUT: &str = "This browser also keeps your latest edit as a draft, and the files that you open, for Reload and Back.";

#[derive(Clone)]
enum Task {
    List,
    Save(String, Rc<[u8]>),
    Delete(String),
    Restore(String),
    Open(String),
    Forget,
}

#[derive(Default)]
struct Shelf {
    names: Vec<String>,
    /// What each name held before this dialog first replaced or deleted it. A deleted name keeps its
    /// row, so that no other moves under the pointer.
    earlier: BTreeMap<String, Vec<u8>>,
    message: String,
}

/// Returns whether a scenario has been opened.
async fn perform(task: Task, shelf: &RefCell<Shelf>, dispatch: &Dispatch) -> Outcome<bool> {
    let message = match task {
        Task::List => String::new(),
        Task::Save(name, bytes) => {
            put(&name, Some(&bytes), shelf).await?;
            let is_replaced = shelf.borrow().earlier.contains_key(&name);
            format!("{} “{name}”.", if is_replaced { "Replaced" } else { "Saved" })
        }
        Task::Delete(name) => {
            put(&name, None, shelf).await?;
            format!("Deleted “{name}”.")
        }
        Task::Restore(name) => {
            let Some(bytes) = shelf.borrow().earlier.get(&name).cloned() else { return Ok(false) };
            storage::save(&name, Some(&bytes)).await?;
            shelf.borrow_mut().earlier.remove(&name);
            format!("Restored “{name}”.")
        }
        Task::Open(name) => match storage::saved(&name).await?.map(|it| Shared::from_bytes(&it)) {
            Some(Ok(shared)) => {
                dispatch.dispatch(Action::OpenShared(shared));
                return Ok(true);
            }
            Some(Err(error)) => format!("{name}: {error}"),
            None => format!("“{name}” has been deleted in another tab."),
        },
        Task::Forget => {
            storage::forget().await?;
            dispatch.dispatch(Action::Forgotten);
            "The draft and the files are forgotten, until your next edit.".to_owned()
        }
    };
    let names = storage::names().await?;
    let mut shelf = shelf.borrow_mut();
    (shelf.names, shelf.message) = (names, message);
    Ok(false)
}

/// Saves a scenario, or deletes it if `bytes` is `None`. The shelf keeps the first that it replaces.
async fn put(name: &str, bytes: Option<&[u8]>, shelf: &RefCell<Shelf>) -> Outcome<()> {
    let before = storage::saved(name).await?.filter(|before| Some(&before[..]) != bytes);
    storage::save(name, bytes).await?;
    if let Some(before) = before {
        shelf.borrow_mut().earlier.entry(name.to_owned()).or_insert(before);
    }
    Ok(())
}

#[derive(PartialEq, Properties)]
pub struct SavedProps {
    pub shared: Same<Shared>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Saved(SavedProps { shared, dispatch }: &SavedProps) -> Html {
    let shelf = use_mut_ref(Shelf::default);
    let render = use_force_update();
    let name_box = use_node_ref();
    let name = use_state(|| {
        let draft = Draft::read(&shared.input.scenario).ok();
        draft.and_then(|draft| draft.effective("name")).unwrap_or_default()
    });
    let start = {
        let parts = (shelf.clone(), render, dispatch.clone(), name_box.clone());
        Callback::from(move |task| {
            let (shelf, render, dispatch, name_box) = parts.clone();
            spawn_local(async move {
                let outcome = perform(task, &shelf, &dispatch).await;
                let Some(name_box) = name_box.cast::<HtmlInputElement>() else { return };
                match outcome {
                    Ok(true) => return close_around(&name_box),
                    Ok(false) => {}
                    Err(_) => shelf.borrow_mut().message = REFUSED.to_owned(),
                }
                render.force_update();
                // The button that was pressed may have gone.
                let _ = name_box.focus();
            });
        })
    };
    use_effect_with((), {
        let start = start.clone();
        move |()| start.emit(Task::List)
    });
    let doing = |task: Task| start.reform(move |_: MouseEvent| task.clone());

    let shelf = shelf.borrow();
    let wanted = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("Untitled").to_owned();
    let label = if shelf.names.contains(&wanted) { "Replace" } else { "Save" };
    let shared = shared.clone();
    let save = start.reform(move |()| Task::Save(wanted.clone(), shared.to_bytes().into()));
    let (typed, entered) = (name.setter(), save.clone());
    let oninput = move |event: InputEvent| {
        typed.set(event.target_unchecked_into::<HtmlInputElement>().value())
    };
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.is_composing() {
            entered.emit(());
        }
    };

    let row = |name: &String| {
        let (is_deleted, delete) = (!shelf.names.contains(name), format!("Delete {name}"));
        html! {
            <li key={name.clone()} class={classes!("row", is_deleted.then_some("deleted"))}>
                <button class="quiet" disabled={is_deleted} onclick={doing(Task::Open(name.clone()))}><span>{name}</span></button>
                if shelf.earlier.contains_key(name) {
                    <button aria-label={format!("Restore {name}")} onclick={doing(Task::Restore(name.clone()))}>{"Restore"}</button>
                }
                <button class="quiet square" title={delete.clone()} aria-label={delete} disabled={is_deleted}
                    onclick={doing(Task::Delete(name.clone()))}>{icon(icons::CLOSE)}</button>
            </li>
        }
    };
    let names: BTreeSet<&String> = shelf.names.iter().chain(shelf.earlier.keys()).collect();
    html! {
        <>
            <p class="row">
                <input ref={name_box} id="saved-name" aria-label="Name" value={(*name).clone()} {oninput} {onkeydown} />
                <button class="primary" onclick={save.reform(drop)}>{label}</button>
            </p>
            <ul class="shelf">{for names.into_iter().map(row)}</ul>
            <p class="outcome" role="status">{&shelf.message}</p>
            <p class="row">
                <small>{ABOUT}</small>
                <button onclick={doing(Task::Forget)}>{"Forget draft and files"}</button>
            </p>
        </>
    }
}

fn close_around(inside: &HtmlInputElement) {
    if let Ok(Some(dialog)) = inside.closest("dialog") {
        dialog.unchecked_into::<HtmlDialogElement>().close();
    }
}
