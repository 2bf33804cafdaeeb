//! A federated job's rounds, data and classes of clients, and the data file.

use trainyard::unstable::data_file;
use yew::prelude::*;

use crate::state::Action;
use crate::ui::editor::field::{Control, Field, Form, field};
use crate::ui::on;
use crate::ui::parts::{element, text, together};
use crate::words::counted;

const ROUNDS: &[Field] = &[
    field("rounds", "Rule", "When a round ends.").with(Control::Menu).wide(),
    field("clients", "Clients", "How many devices there are, unless the data names its own."),
    field("per_round", "Per round", "The updates that a round wants, or that fill the buffer."),
    field("sampling", "Sampling", "Which clients are invited.").with(Control::Menu).rare(),
    field("epochs", "Epochs", "A client's passes over its examples in one session.").rare(),
    field("batch", "Batch", "The examples in one step. 0 is all of a client's.").rare(),
    field("examples", "Examples", "Of each client, if there is no data.").rare(),
    field("min_examples", "Fewest", "A client with fewer examples is never invited.").rare(),
    field("shards", "Shards", "The scheduler service sorts clients into this many.").rare(),
    field("nodes", "Nodes", "The service's nodes, which share out the shards.").rare(),
];

const DATA: Field =
    field("data", "Data", "What it learns. Open a CSV file with a label column to use your own.")
        .with(Control::Data)
        .or("none: timing alone")
        .wide();

const LEARNING: &[Field] = &[
    field("split", "Split", "How rows are dealt to clients.").with(Control::Menu),
    field("learning_rate", "Learning rate", "The size of a client's steps."),
    field("target_accuracy", "Target", "The accuracy to time, from 0 to 1."),
    field("hidden", "Hidden units", "Of the one hidden layer. 0 is softmax regression.").rare(),
    field("optimiser", "Optimiser", "How clients' changes are combined.")
        .with(Control::Menu)
        .rare(),
    field("server_rate", "Server rate", "Multiplies the combined change.").rare(),
];

const SYNTHETIC: &[Field] = &[
    field("synthetic.rows", "Rows", "Every fifth is held out.").rare(),
    field("synthetic.features", "Features", "The numbers in each row.").rare(),
    field("synthetic.labels", "Labels", "Each has its own cloud of points.").rare(),
    field("synthetic.noise", "Noise", "A cloud's spread, where that of the centres is 1.").rare(),
];

const FILE: &[Field] = &[
    field("label_column", "Label column", "What to predict. The other columns are numbers.").rare(),
    field("client_column", "Client column", "Whose each row is, in place of a split.")
        .or("client")
        .rare(),
];

/// Each is shown with the choice that reads it.
const OF_CHOICES: &[Field] = &[
    field("deadline", "Deadline", "The longest that a round waits, such as 60 s."),
    field("over_selection", "Invite ×", "The clients invited for each update that is wanted."),
    field("concurrency", "At once", "The clients at work at any time.").or("2 × round"),
    field(
        "staleness_exponent",
        "Discount",
        "An update that is s rounds stale weighs 1 / (1 + s) to this power.",
    ),
    field("labels_per_client", "Labels each", "The shards of sorted rows that a client gets."),
    field("alpha", "Alpha", "At 0.1 clients see few labels, and at 100 the split is even."),
];

const CLASS: &[Field] = &[
    field("share", "Share", "Its weight among the classes."),
    field("batch_time", "Batch time", "How long one step takes on it, such as 500 ms."),
    field("dropout", "Dropout", "The chance that a session breaks off, from 0 to 0.99."),
    field("download", "Download", "Its link's mean rate, such as 5 Mbps.").rare(),
    field("upload", "Upload", "Its link's mean rate, such as 3 Mbps.").rare(),
    field(
        "compute_spread",
        "Step spread",
        "The standard deviation of its speed, as a share of the mean.",
    )
    .rare(),
    field(
        "link_spread",
        "Link spread",
        "The standard deviation of its link's rates, as a share of the mean.",
    )
    .rare(),
    field(
        "available",
        "Online",
        "The share that is online in each equal part of the day, such as [0.6, 0.1, 0.1, 0.4].",
    )
    .wide()
    .rare(),
];

/// The cards that follow that of the job at `job`.
pub fn cards(form: &Form<'_>, job: &str) -> Html {
    let table = &format!("{job}.federated");
    let data = form.draft.get(&format!("{table}.data"));
    let learning = match data.as_deref() {
        None => vec![DATA],
        Some("digits") => [&[DATA], LEARNING].concat(),
        Some("synthetic") => [&[DATA], LEARNING, SYNTHETIC].concat(),
        Some(_) => [&[DATA], LEARNING, FILE].concat(),
    };
    let card = |title: &str, fields: &[Field], menu: &str, onremove| {
        let choice = form.chosen(&format!("{table}.{menu}"));
        let (settings, summary) = choice.map_or((&[][..], ""), |it| (it.settings, it.summary));
        let is_read = |field: &&Field| settings.iter().any(|key| key.ends_with(field.key));
        let mut fields = fields.to_vec();
        fields.extend(OF_CHOICES.iter().filter(is_read));
        let body = together(vec![form.columns(table, &fields), text("p", "note", summary)]);
        // An error in the table as a whole shows once, on the card that can remove it.
        let key = if menu == "rounds" { table } else { "-" };
        form.card(key, title.into(), "", onremove, body)
    };
    let list = &format!("{table}.classes");
    let class = |_, key: &str| {
        let mut fields = vec![field("name", "Name", "What the class is called.").rare()];
        fields.extend(CLASS);
        let name = form.draft.effective(&format!("{key}.name")).unwrap_or_default();
        form.entry(key, name.into(), "clients", &fields)
    };
    let new_class = format!("{{ name = \"{}\" }}", form.new_name(list, "class"));
    let parts = vec![
        card("Rounds", ROUNDS, "rounds", form.draft.get(table).map(|_| form.setter(table, ""))),
        card("Learning", &learning, if data.is_some() { "split" } else { "-" }, None),
        form.cards(list, &class),
        element("div", "buttons", vec![form.adder("Class of clients", list, new_class)]),
    ];
    element("div", "nested", parts)
}

pub fn file(form: &Form<'_>) -> Option<Html> {
    let (name, size) = match &form.props.input.data {
        Some(file) => (file.name.clone(), counted(file.text.lines().count(), "line")),
        None => (data_file(&form.draft)?, "not loaded".to_owned()),
    };
    let note = text(
        "p",
        "note data-file",
        "Rows for federated jobs to learn from. Every fifth is held out.",
    );
    Some(form.card(
        "-",
        name.into(),
        &size,
        Some(on(&form.props.dispatch, || Action::RemoveData)),
        note,
    ))
}
