//! The scenario's text or its script, in CodeMirror. `www/editor.js` is the other side of this file.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Function;
use trainyard::unstable::SCRIPT_KEY;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::Node;
use yew::prelude::*;

use super::{EditorProps, assist, script_assist};
use crate::same::Same;
use crate::state::{Action, Dispatch};
use crate::widgets::{empty, set_to};

#[wasm_bindgen]
extern "C" {
    type Module;
    type CodeMirror;

    /// `start.js` defines it.
    #[wasm_bindgen(catch, js_name = importEditor)]
    async fn import_editor() -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method)]
    fn mount(
        module: &Module,
        host: &Node,
        is_script: bool,
        change: &Function,
        complete: &Function,
        explain: &Function,
    ) -> CodeMirror;

    #[wasm_bindgen(method, js_name = setText)]
    fn set_text(editor: &CodeMirror, text: &str);

    /// Line 0 stands for no fault.
    #[wasm_bindgen(method, js_name = setFault)]
    fn set_fault(editor: &CodeMirror, line: usize, column: usize, message: &str);

    #[wasm_bindgen(method)]
    fn destroy(editor: &CodeMirror);
}

/// The editor, and the callbacks that must live as long as it does.
struct Mounted {
    editor: CodeMirror,
    _change: Closure<dyn Fn(String)>,
    _complete: Closure<dyn Fn(String) -> JsValue>,
    _explain: Closure<dyn Fn(String, String) -> Option<String>>,
}

impl Mounted {
    fn new(
        module: &Module,
        host: &Node,
        dispatch: Dispatch,
        is_script: bool,
        model_names: Rc<RefCell<Vec<String>>>,
    ) -> Self {
        let change = Closure::<dyn Fn(_)>::new(move |text: String| {
            dispatch.dispatch(match is_script {
                true => Action::TypeIn { key: SCRIPT_KEY.to_owned(), value: text },
                false => Action::Type(text),
            })
        });
        let complete = Closure::<dyn Fn(_) -> _>::new(move |before: String| {
            let words = match is_script {
                true => script_assist::completions(&before),
                false => assist::completions(&before, &model_names.borrow()),
            };
            serde_wasm_bindgen::to_value(&words).unwrap_or_default()
        });
        let explain = Closure::<dyn Fn(_, _) -> _>::new(move |before: String, word: String| {
            if is_script {
                script_assist::explanation(&before, &word)
            } else {
                assist::explanation(&before, &word)
            }
        });
        let [a, b, c] =
            [change.as_ref(), complete.as_ref(), explain.as_ref()].map(JsCast::unchecked_ref);
        Self {
            editor: module.mount(host, is_script, a, b, c),
            _change: change,
            _complete: complete,
            _explain: explain,
        }
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        self.editor.destroy();
    }
}

#[derive(Clone)]
enum Loading {
    Pending,
    Failed,
    Done(Same<Module>),
}

#[derive(PartialEq, Properties)]
pub struct TextProps {
    pub props: EditorProps,
    /// The script to edit, in place of the whole scenario.
    #[prop_or_default]
    pub script: Option<AttrValue>,
}

#[component]
pub fn Text(TextProps { props, script }: &TextProps) -> Html {
    let (host, loading) = (use_node_ref(), use_state(|| Loading::Pending));
    let keep = loading.setter();
    use_effect_with(matches!(*loading, Loading::Pending), move |is_pending| {
        if *is_pending {
            spawn_local(async move {
                let module = import_editor().await.map(|it| Same::new(it.unchecked_into()));
                keep.set(module.map_or(Loading::Failed, Loading::Done));
            });
        }
    });
    let module = if let Loading::Done(module) = &*loading { Some(module.clone()) } else { None };
    // The names arrive with the first run, which may be after the editor.
    let model_names = use_mut_ref(Vec::new);
    model_names.replace(props.model_names.clone());
    let mounted = use_memo(module, |module| {
        Some(Mounted::new(
            module.as_ref()?,
            &host.get()?,
            props.dispatch.clone(),
            script.is_some(),
            model_names,
        ))
    });
    let (input, error) = (props.input.clone(), props.error.clone().filter(|it| it.trace.is_none()));
    let script = script.clone();
    use_effect(move || {
        let Some(Mounted { editor, .. }) = &*mounted else { return };
        editor.set_text(script.as_deref().unwrap_or(&input.scenario));
        let place = error.as_ref().and_then(|it| match script {
            Some(_) => Some(it.in_script?.map(|it| it as usize)),
            None => Some([it.line?, it.column.unwrap_or(1)]),
        });
        let [line, column] = place.unwrap_or_default();
        editor.set_fault(line, column, error.as_ref().map_or("", |it| &it.message));
    });
    html! {
        <>
            if let Loading::Failed = *loading {
                {empty("The text editor could not load.", html! {
                    <button onclick={set_to(&loading, Loading::Pending)}>{"Try again"}</button>
                })}
            }
            <div ref={host} class="source" />
        </>
    }
}
