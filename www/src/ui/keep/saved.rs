//! The scenarios that are saved by name.

use std::rc::Rc;

use trainyard::unstable::{Draft, Shared};
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlDialogElement, HtmlInputElement};
use yew::prelude::*;

use crate::state::{Action, Dispatch, Same};
use crate::storage::{self, Outcome};
use crate::ui::parts::{button, clickable, element, icon_button, icons, tagged, text};

const REFUSED: &str = "The browser's storage is full or turned off. Share can save a file instead.";

#[derive(Clone)]
enum Task {
    List,
    /// Stores these bytes under the name, or deletes it, and says so in this word.
    Put(String, Option<Rc<[u8]>>, &'static str),
    Open(String),
    ForgetDraft,
}

#[derive(Default)]
struct Shelf {
    names: Vec<String>,
    message: String,
    /// Brings back what was just deleted or replaced.
    undo: Option<Task>,
}

/// `None` once a scenario has been opened.
async fn perform(task: Task, dispatch: &Dispatch) -> Outcome<Option<Shelf>> {
    let mut shelf = Shelf::default();
    match task {
        Task::List => {}
        Task::Put(name, bytes, done) => {
            let before = storage::saved(&name).await?;
            storage::save(&name, bytes.as_deref()).await?;
            shelf.message = format!("{done} “{name}”.");
            shelf.undo = before.map(|bytes| Task::Put(name, Some(bytes.into()), "Restored"));
        }
        Task::Open(name) => match storage::saved(&name).await?.map(|it| Shared::from_bytes(&it)) {
            Some(Ok(shared)) => {
                dispatch.dispatch(Action::OpenShared(shared));
                return Ok(None);
            }
            Some(Err(error)) => shelf.message = format!("{name}: {error}"),
            None => shelf.message = format!("“{name}” has been deleted in another tab."),
        },
        Task::ForgetDraft => {
            storage::keep_draft(None).await?;
            shelf.message = "The draft is forgotten, until your next edit.".to_owned();
        }
    }
    shelf.names = storage::names().await?;
    Ok(Some(shelf))
}

#[derive(PartialEq, Properties)]
pub struct SavedProps {
    pub shared: Same<Shared>,
    pub dispatch: Dispatch,
}

#[component]
pub fn Saved(SavedProps { shared, dispatch }: &SavedProps) -> Html {
    let (shelf, name_box) = (use_state(Shelf::default), use_node_ref());
    let name = use_state(|| {
        let draft = Draft::read(&shared.input.scenario).ok();
        draft.and_then(|draft| draft.effective("name")).unwrap_or_default()
    });
    let (shown, dispatch, inside) = (shelf.clone(), dispatch.clone(), name_box.clone());
    let start = Callback::from(move |task| {
        let (shown, dispatch, inside) = (shown.clone(), dispatch.clone(), inside.clone());
        spawn_local(async move {
            let outcome = perform(task, &dispatch).await;
            let Some(name_box) = inside.cast::<HtmlInputElement>() else { return };
            match outcome {
                Ok(Some(shelf)) => shown.set(shelf),
                Ok(None) => return close_around(&name_box),
                Err(_) => {
                    let (names, undo) = (shown.names.clone(), shown.undo.clone());
                    shown.set(Shelf { names, message: REFUSED.to_owned(), undo });
                }
            }
            // The button that was pressed may have gone.
            let _ = name_box.focus();
        });
    });
    use_effect_with((), {
        let start = start.clone();
        move |()| start.emit(Task::List)
    });
    let doing = |task: Task| start.reform(move |_: MouseEvent| task.clone());

    let wanted = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("Untitled").to_owned();
    let [label, done] =
        if shelf.names.contains(&wanted) { ["Replace", "Replaced"] } else { ["Save", "Saved"] };
    let shared = shared.clone();
    let save =
        start.reform(move |()| Task::Put(wanted.clone(), Some(shared.to_bytes().into()), done));
    let (typed, entered) = (name.setter(), save.clone());
    let oninput = move |event: InputEvent| {
        typed.set(event.target_unchecked_into::<HtmlInputElement>().value())
    };
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.is_composing() {
            entered.emit(());
        }
    };
    let name_box = html! { <input ref={name_box} id="saved-name" aria-label="Name" value={(*name).clone()} {oninput} {onkeydown} /> };

    let entry = |name: &String| {
        let open = element("button", "quiet", vec![text("span", "", name)]);
        let delete = doing(Task::Put(name.clone(), None, "Deleted"));
        let delete = icon_button(icons::CLOSE, &format!("Delete {name}"), delete);
        element("li", "row", vec![clickable(open, doing(Task::Open(name.clone()))), delete])
    };
    let undo = shelf.undo.clone().map(|undo| button("Undo", doing(undo))).unwrap_or_default();
    let status = tagged("span", &["role"], &["status"], vec![(&shelf.message).into()]);
    let about = "Your latest edit is kept too, as a draft. Both include any trace, and go when this site's data is cleared.";
    let parts = [
        element(
            "p",
            "row",
            vec![name_box, clickable(text("button", "primary", label), save.reform(drop))],
        ),
        element("ul", "shelf", shelf.names.iter().map(entry).collect()),
        element("p", "row outcome", vec![status, undo]),
        element(
            "p",
            "row",
            vec![text("small", "", about), button("Forget the draft", doing(Task::ForgetDraft))],
        ),
    ];
    parts.into_iter().collect()
}

fn close_around(inside: &HtmlInputElement) {
    use wasm_bindgen::JsCast;
    if let Ok(Some(dialog)) = inside.closest("dialog") {
        dialog.unchecked_into::<HtmlDialogElement>().close();
    }
}
