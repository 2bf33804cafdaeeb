//! Share: a link that holds the run, or a file if that is too large. The user's own files enter
//! either only by their choice.

use std::collections::BTreeSet;

use trainyard::Input;
use trainyard::unstable::{Draft, LONGEST_FRAGMENT, Shared, fragment_of};
use yew::prelude::*;

use crate::effects::{address, files};
use crate::examples;
use crate::same::Same;
use crate::state::{Dispatch, Study, View};
use crate::widgets::{CopyBox, Dialog, set_to, with_code};
use crate::words::counted;
use crate::worker::{Client, Packed, Reply, Request};

/// What is shared of the user's files.
#[derive(Clone, Copy, PartialEq)]
enum Files {
    LeftOut,
    Anonymous,
    Whole,
}

const CHOICES: [(Files, &str, &str); 3] = [
    (Files::LeftOut, "Leave out", "Whoever opens the link needs a copy."),
    (
        Files::Anonymous,
        "Include, with names replaced",
        "Users, accounts, hosts, jobs and clients are numbered. Unused columns are dropped.",
    ),
    (Files::Whole, "Include unchanged", "With every name in it."),
];

#[derive(Clone, PartialEq, Properties)]
pub struct ShareProps {
    pub input: Same<Input>,
    pub view: View,
    pub study: Study,
    pub dispatch: Dispatch,
}

#[component]
pub fn Share(props: &ShareProps) -> Html {
    // The run as it was when the button was pressed, since the cursor may be moving.
    let shared = use_state(|| None::<ShareProps>);
    html! {
        <>
            <button class="primary" onclick={set_to(&shared, Some(props.clone()))}>{"Share"}</button>
            if let Some(props) = (*shared).clone() {
                <Dialog title="Share this run" onclose={set_to(&shared, None)}><Ways ..props /></Dialog>
            }
        </>
    }
}

#[component]
fn Ways(ShareProps { input, view, study, dispatch }: &ShareProps) -> Html {
    let shared = use_memo((), |()| Same::new(study.shared(input, (*view).into())));
    // A private scenario's names must go on matching its trace's, so that cannot be left out.
    let is_private = *use_memo((), |()| shared.is_private());
    let choices = &CHOICES[usize::from(is_private)..];
    let choice = use_state(|| choices[0].0);
    let packed = use_packed(&shared, *choice);
    // A variant may hold a file that the scenario being edited does not.
    let own_files = shared.files().filter(|file| !examples::has_file(file));
    let names = own_files.map(|file| &*file.name).collect::<BTreeSet<_>>();
    let names = Vec::from_iter(is_private.then_some("The cluster").into_iter().chain(names));

    let option = |(files, name, meaning): (Files, &'static str, &'static str)| {
        html! {
            <label>
                <input type="radio" name="files" checked={*choice == files} onchange={set_to(&choice, files)} />
                <span>{name}<small>{meaning}</small></span>
            </label>
        }
    };
    let ways = match packed {
        None => html! { <p role="status">{"Preparing the link…"}</p> },
        Some(Err(cause)) => html! { <p class="caution" role="alert">{with_code(&cause)}</p> },
        Some(Ok(packed)) => {
            let caution = caution(&shared, *choice, &packed);
            link_or_file(packed, caution, input, dispatch)
        }
    };
    html! {
        <>
            <p>{"The link holds the scenario, the seed, the view, and any comparison or sweep. No server sees them, and any browser gives the same figures."}</p>
            if !names.is_empty() {
                <fieldset class="choices">
                    <legend>{names.join(", ")}</legend>
                    {for choices.iter().copied().map(option)}
                </fieldset>
            }
            {ways}
        </>
    }
}

/// The run with what `files` lets through, or why it cannot be had. `None` while a worker makes it.
#[hook]
fn use_packed(shared: &Same<Shared>, files: Files) -> Option<Result<Same<Packed>, String>> {
    let without_files = use_memo((), |()| {
        let mut shared = (**shared).clone();
        for file in shared.files_mut() {
            file.take_if(|file| !examples::has_file(file));
        }
        Same::new(Packed { file: shared.to_bytes(), has_renamed_jobs: false })
    });
    let worker = use_memo((), |()| Client::default());
    let answer = use_state(|| None::<(Files, Result<Same<Packed>, String>)>);
    let (shared, keep) = (shared.clone(), answer.setter());
    use_effect_with(files, move |&files| {
        let hear = move |reply| {
            let packed = match reply {
                Some(Reply::Packed(packed)) => Ok(Same::new(packed)),
                Some(Reply::Refused(error)) => Err(error.to_string()),
                _ => Err("The engine could not load, or ran out of memory.".to_owned()),
            };
            keep.set(Some((files, packed)));
        };
        if files != Files::LeftOut {
            let replaces_names = files == Files::Anonymous;
            worker.ask(
                Request::Pack { shared: shared.to_plain_bytes(), replaces_names },
                hear.into(),
            );
        }
    });
    match files {
        Files::LeftOut => Some(Ok((*without_files).clone())),
        _ => (*answer).clone().filter(|(of, _)| *of == files).map(|(_, packed)| packed),
    }
}

/// What the choice does not hide, and what it changes.
fn caution(shared: &Shared, files: Files, packed: &Packed) -> Option<String> {
    let lists_organisations = |input: &Input| {
        let draft = input.trace.as_ref().and_then(|_| Draft::read(&input.scenario).ok());
        draft.is_some_and(|draft| draft.count("organisations") > 0)
    };
    let mut sentences = Vec::new();
    if files == Files::LeftOut && shared.inputs().any(lists_organisations) {
        sentences.push("The scenario lists organisations, and their names are in the link.");
    } else if files == Files::Anonymous {
        sentences.push(
            "File names, partitions, models and the scenario's name and comments stay as they are.",
        );
        if shared.inputs().any(|input| input.data.is_some()) {
            sentences.push("So do the data's features and labels.");
        }
    }
    let names_hosts = |input: &Input| {
        Draft::read(&input.scenario).is_ok_and(|draft| draft.get("cluster.host_names").is_some())
    };
    if files != Files::Anonymous && shared.inputs().any(names_hosts) {
        sentences.push("The scenario names its hosts, and those names are in the link.");
    }
    if packed.has_renamed_jobs {
        sentences.push(
            "A job's random draws follow its name, so any that this scenario makes will differ.",
        );
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// The `caution` is under the link, so that Copy stays in its place from one choice to the next.
fn link_or_file(
    packed: Same<Packed>,
    caution: Option<String>,
    input: &Same<Input>,
    dispatch: &Dispatch,
) -> Html {
    // Base64 makes four characters of three bytes.
    let fits = packed.file.len() <= LONGEST_FRAGMENT / 4 * 3;
    let link = fits.then(|| address::link(&fragment_of(&packed.file)));
    let saver = dispatch.clone();
    let save = move |_| files::save("run.trainyard", &packed.file, &saver);
    html! {
        <>
            if let Some(link) = &link {
                <CopyBox id="share-link" name="Link" text={link.clone()} label="Copy link" />
            } else {
                <p>{"This run is too large for a link. Save it as a file, which opens the same way when it is dropped on the page."}</p>
            }
            if let Some(caution) = caution {
                <p class="caution">{caution}</p>
            }
            <p class="row">
                <small>{link.as_deref().map(|link| counted(link.len(), "character"))}</small>
                <button onclick={save}>{"Save as a file"}</button>
            </p>
            if let Some(link) = link {
                <super::lesson::Maker {link} input={input.clone()} />
            }
        </>
    }
}
