//! How a job divides a transformer among its GPUs, and the shapes of the scenario's own.

use yew::prelude::*;

use crate::ui::editor::field::{Control, Field, Form, field};
use crate::ui::editor::lists::plus_button;
use crate::ui::parts::{element, together};

pub const TOKENS: Field =
    field("tokens", "Tokens", "Its length in place of iterations, such as 1e9.").or("–");

const PARALLELISM: &[Field] = &[
    field("tensor", "Tensor", "The GPUs that divide each layer.").or("to fit"),
    field("pipeline", "Pipeline", "The stages that divide the layers. Other GPUs make replicas.")
        .or("to fit"),
    field("batch", "Batch", "The sequences in a step, over all replicas.").or("to fit"),
    field("sharding", "Sharding", "What the replicas divide among them, as in ZeRO.")
        .with(Control::Menu),
    field("recomputation", "Recompute", "What the backward pass computes again, to save memory.")
        .with(Control::Menu),
    field("precision", "Precision", "Of its arithmetic and its traffic.").with(Control::Menu),
    field("micro_batch", "Micro-batch", "The sequences in a pass.").rare(),
    field("interleave", "Interleave", "The chunks of layers on each stage.").rare(),
    field("overlap", "Overlap", "Traffic between replicas goes while the GPUs compute.")
        .with(Control::FlagOn)
        .rare(),
];

const SHAPE: &[Field] = &[
    field("layers", "Layers", "Each has attention and a feed-forward block.").or("12"),
    field("hidden", "Hidden", "The width of each token's vector.").or("768"),
    field("sequence", "Sequence", "The tokens in a sequence.").or("2048"),
    field("heads", "Heads", "Of attention.").or("hidden / 128").rare(),
    field("kv_heads", "KV heads", "Of keys and values.").or("as heads").rare(),
    field("feed_forward", "Feed-forward", "That block's width.").or("4 × hidden").rare(),
    field("vocabulary", "Vocabulary", "How many different tokens there are.").or("50257").rare(),
    field("gated", "Gated", "The feed-forward block has three matrices, and not two.")
        .with(Control::Flag)
        .rare(),
    field("tied", "Tied", "The output layer has the embedding's weights.")
        .with(Control::FlagOn)
        .rare(),
];

/// The card that follows that of the job at `job`.
pub fn parallelism(form: &Form<'_>, job: &str) -> Html {
    let table = &format!("{job}.transformer");
    let onremove = form.draft.get(table).map(|_| form.setter(table, ""));
    let card =
        form.card(table, "Parallelism".into(), "", onremove, form.columns(table, PARALLELISM));
    element("div", "nested", vec![card])
}

pub fn shapes(form: &Form<'_>) -> Html {
    let mut cards = Vec::new();
    // A dot in a name would be read as a step of the key.
    for name in form.draft.keys("transformers").iter().filter(|name| !name.contains('.')) {
        cards.push(form.entry(&format!("transformers.{name}"), name.into(), "transformer", SHAPE));
    }
    together(cards)
}

pub fn add_shape(form: &Form<'_>) -> Html {
    let taken = form.draft.keys("transformers");
    let name = (1..).map(|number| format!("shape-{number}")).find(|name| !taken.contains(name));
    let key = format!("transformers.{}", name.unwrap_or_default());
    plus_button("Transformer shape", form.setter(&key, "{ layers = 24, hidden = 2048 }"))
}
