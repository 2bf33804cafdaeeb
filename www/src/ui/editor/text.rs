//! The scenario's text, with line numbers and the line at fault marked.

use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::EditorProps;
use crate::state::Action;

pub fn view(EditorProps { input, error, dispatch, .. }: &EditorProps) -> Html {
    let dispatch = dispatch.clone();
    let oninput = move |event: InputEvent| {
        dispatch
            .dispatch(Action::Type(event.target_unchecked_into::<HtmlTextAreaElement>().value()))
    };
    let lines = input.scenario.split('\n').count();
    let numbers: String = (1..=lines).map(|line| format!("{line}\n")).collect();
    let faulty = error.as_ref().filter(|error| error.trace.is_none()).and_then(|error| error.line);
    html! {
        <div class="source">
            <pre aria-hidden="true">{numbers}</pre>
            <textarea aria-label="Scenario as TOML" aria-invalid={faulty.is_some().to_string()} rows={(lines + 2).to_string()} wrap="off"
                spellcheck="false" autocapitalize="off" value={input.scenario.clone()} {oninput} />
            if let Some(line) = faulty {
                <mark style={format!("--faulty: {}", line - 1)} />
            }
        </div>
    }
}
