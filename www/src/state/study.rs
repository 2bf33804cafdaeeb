//! What is being compared, swept or searched. The views that show the results keep them.

use trainyard::unstable::{
    Axis, Candidate, Draft, ENVELOPE_BYTES, Figure, HIGHEST_PRICE, MOST_VARIANTS, Search,
    Selection, Shared, Sweep, Variant, ViewState, changed_settings, check_seeds, check_variants,
    host_count,
};
use trainyard::{Error, Input};

use super::{Offer, State, View, opening, settings};
use crate::same::Same;
use crate::words::counted;

/// The name of the column that follows the editor.
const UNPINNED: &str = "Now";
const BASELINE: &str = "Baseline";
/// What a link calls a sweep that is drawn as one.
const HEAT_MAP: &str = "Heat map";
/// Each variant holds its own copy of its files, and a link opens no more than this.
const MOST_FILE_BYTES: u64 = ENVELOPE_BYTES as u64;
/// What a sweep's chart can show.
pub const MOST_POINTS: usize = 400;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Run,
    Compare,
    Sweep,
    Search,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Run, Self::Compare, Self::Sweep, Self::Search];

    /// Links hold these names, in place of a tab's.
    pub fn name(self) -> &'static str {
        ["Run", "Compare", "Sweep", "Search"][self as usize]
    }

    /// Whether its runs are points, which are made from the scenario and can be opened in its place.
    fn has_points(self) -> bool {
        matches!(self, Self::Sweep | Self::Search)
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Study {
    pub mode: Mode,
    /// The baseline first.
    pub pinned: Vec<Same<Variant>>,
    /// The seeds that they run on, besides their own.
    pub further_seeds: u32,
    pub sweep: Option<Sweep>,
    pub search: Option<Search>,
    pub figure: Option<Figure>,
    pub is_heat_map: bool,
    /// The scenario that the sweep or the search is of, while the editor has one of its points.
    pub(super) swept: Option<String>,
    /// The search's candidate that was opened last, by which edits to it are known.
    opened: Option<String>,
}

#[derive(Clone)]
pub enum Step {
    Mode(Mode),
    /// Pins the scenario as the only variant.
    Restart,
    /// Compares every choice of this key's menu.
    CompareAll(&'static str),
    /// Changes a column of the comparison, and pins it if it was not.
    Column(Same<Variant>, Alter),
    /// Shows a variant's run, with this job selected.
    OpenVariant(Same<Variant>, Option<u32>),
    /// Sets how many seeds the comparison has, as that was typed.
    Seeds(String),
    Search(Search),
    /// A candidate of the search over this scenario.
    OpenCandidate(Same<Input>, Candidate),
    Sweep(Sweep),
    Figure(Figure),
    HeatMap(bool),
    /// A point of the sweep over this scenario.
    OpenPoint(Same<Input>, usize),
}

#[derive(Clone)]
pub enum Alter {
    Pin,
    Name(String),
    Price(String),
    MakeBaseline,
    Remove,
}

impl Study {
    /// The pinned variants, and then `input` if it is none of them.
    pub fn columns(&self, input: &Input) -> Vec<Same<Variant>> {
        let now =
            self.unpinned(input).map(|(name, price)| Variant { name, input: input.clone(), price });
        self.pinned.iter().cloned().chain(now.map(Same::new)).collect()
    }

    /// The name and the price of the column that follows the editor, if `input` needs one.
    pub(super) fn unpinned(&self, input: &Input) -> Option<(String, Option<f64>)> {
        let has_room = (1..MOST_VARIANTS).contains(&self.pinned.len());
        (has_room && self.pinned.iter().all(|pinned| pinned.input != *input))
            .then(|| (self.unused_name(UNPINNED), self.pinned[0].price))
    }

    pub(super) fn is_comparing(&self, input: &Input) -> bool {
        self.pinned.len() > 1 || self.unpinned(input).is_some()
    }

    /// Everything, with every file.
    pub fn shared(&self, input: &Input, view: ViewState) -> Shared {
        let variants = self.columns(input).iter().map(|column| (**column).clone()).collect();
        Shared { variants, ..self.around(input.clone(), view) }
    }

    /// Everything but the variants.
    pub(super) fn around(&self, input: Input, mut view: ViewState) -> Shared {
        match self.mode {
            Mode::Run => {}
            Mode::Sweep if self.is_heat_map => view.tab = HEAT_MAP.to_owned(),
            mode => view.tab = mode.name().to_owned(),
        }
        let (sweep, figure, swept) = (self.sweep.clone(), self.figure, self.swept.clone());
        let (search, seeds) = (self.search.clone(), self.further_seeds + 1);
        Shared { sweep, figure, swept, search, seeds, ..Shared::new(input, view) }
    }

    /// Whether they differ only in what is being looked at.
    pub(super) fn has_work_of(&self, other: &Self) -> bool {
        (&self.sweep, &self.search, &self.swept, self.further_seeds, self.pinned.len())
            == (&other.sweep, &other.search, &other.swept, other.further_seeds, other.pinned.len())
            && self.pinned.iter().zip(&other.pinned).all(|(own, other)| own.is_like(other))
    }

    fn unused_name(&self, stem: &str) -> String {
        let mut names = [stem.to_owned()].into_iter().chain((2..).map(|n| format!("{stem} {n}")));
        names.find(|name| self.pinned.iter().all(|pinned| pinned.name != *name)).unwrap_or_default()
    }

    /// Names a variant after its one change from the baseline, if that is short.
    fn name_for(&self, input: &Input) -> String {
        let changes = self.pinned.first().map(|first| changed_settings(&first.input, input));
        let name = match changes.as_ref().and_then(|changes| changes.as_deref().ok()) {
            Some(changes @ [_, ..]) if changes.iter().all(|it| it.key.ends_with(".children")) => {
                host_count(&input.scenario).ok().map(|hosts| counted(hosts as usize, "host"))
            }
            Some([only]) => {
                only.to.as_ref().map(|to| format!("{} {to}", settings::short(&only.key)))
            }
            _ => None,
        };
        let name = name.filter(|name| name.len() <= 24);
        self.unused_name(&name.unwrap_or_else(|| format!("Variant {}", self.pinned.len())))
    }

    fn alter(&mut self, column: &Same<Variant>, alter: Alter) -> Result<(), String> {
        let (mut variant, mut pinned) = ((**column).clone(), self.pinned.clone());
        let position =
            pinned.iter().position(|pinned| pinned.is_like(column)).unwrap_or_else(|| {
                variant.name = self.name_for(&variant.input);
                pinned.push(column.clone());
                pinned.len() - 1
            });
        match &alter {
            // A link could not tell it from the column that is not pinned.
            Alter::Name(name) if name.trim() == UNPINNED => {
                return Err(format!(
                    "“{UNPINNED}” is the scenario being edited. Choose another name."
                ));
            }
            Alter::Name(name) => name.trim().clone_into(&mut variant.name),
            Alter::Price(typed) if typed.trim().is_empty() => variant.price = None,
            Alter::Price(typed) => {
                let price =
                    typed.trim().parse().ok().filter(|price| (0.0..=HIGHEST_PRICE).contains(price));
                variant.price = Some(price.ok_or("Write the price as a number, such as 2.50.")?);
                // One price is enough to compare costs.
                for other in pinned.iter_mut().filter(|other| other.price.is_none()) {
                    *other = Same::new(Variant { price: variant.price, ..(**other).clone() });
                }
            }
            Alter::Pin | Alter::MakeBaseline | Alter::Remove => {}
        }
        pinned.remove(position);
        if variant.name.is_empty() || pinned.iter().any(|other| other.name == variant.name) {
            return Err("Give each variant a name of its own.".to_owned());
        }
        match alter {
            Alter::Remove => {}
            Alter::MakeBaseline => pinned.insert(0, Same::new(variant)),
            _ => pinned.insert(position, Same::new(variant)),
        }
        check_room(pinned.iter().map(|pinned| &pinned.input))?;
        self.pinned = pinned;
        Ok(())
    }
}

fn check_room<'a>(inputs: impl Iterator<Item = &'a Input>) -> Result<(), String> {
    let files = inputs.flat_map(|input| input.trace.iter().chain(&input.data));
    match files.map(|file| file.text.len() as u64).sum::<u64>() > MOST_FILE_BYTES {
        true => Err(format!(
            "The variants would hold over {} MiB of files. Use Sweep, a shorter trace or the command line.",
            MOST_FILE_BYTES >> 20
        )),
        false => Ok(()),
    }
}

pub(super) fn step(state: &mut State, step: Step) {
    if let Err(reason) = try_step(state, step) {
        state.complain(reason);
    }
}

fn try_step(state: &mut State, step: Step) -> Result<(), String> {
    let reason = |error: Error| error.to_string();
    (state.notice, state.trial) = (None, None);
    match step {
        Step::Mode(mode) => {
            (state.study.mode, state.view.is_playing) = (mode, false);
            if mode.has_points() {
                leave_point(state);
            }
        }
        Step::Restart => state.study.pinned.clear(),
        Step::CompareAll(key) => {
            let mut axis = Axis::parse(key).map_err(reason)?;
            let own = Draft::read(&state.input.scenario).ok().and_then(|draft| draft.get(key));
            axis.values.splice(..0, own.filter(|name| name == "script"));
            check_room(axis.values.iter().map(|_| &*state.input))?;
            compare_all(state, &axis).map_err(reason)?;
        }
        Step::Column(column, alter) => {
            state.study.alter(&column, alter.clone())?;
            // Otherwise it would come straight back as the scenario being edited.
            if let (Alter::Remove, Some(first)) = (alter, state.study.pinned.first())
                && column.input == *state.input
            {
                state.replace(Same::new(first.input.clone()));
            }
        }
        Step::OpenVariant(variant, job) => {
            let mut what = format!("This is the variant “{}”.", variant.name);
            // The editor's scenario is in no other column, and is about to be replaced.
            if let Some(now) = state.study.columns(&state.input).get(state.study.pinned.len())
                && now.input != variant.input
            {
                what +=
                    &format!(" {} is pinned as “{}”.", now.name, state.study.name_for(&now.input));
                state.study.alter(now, Alter::Pin)?;
            }
            state.study.swept = None;
            leave_for(state, variant.input.clone(), job, what);
        }
        Step::Seeds(typed) => {
            let seeds = typed
                .trim()
                .parse()
                .map_err(|_| "Write the seeds as a whole number, such as 5.")?;
            check_seeds(seeds).map_err(reason)?;
            state.study.further_seeds = seeds - 1;
        }
        Step::Search(search) => state.study.search = Some(search),
        Step::OpenCandidate(searched, Candidate { settings, words }) => {
            let Some(search) = &state.study.search else { return Ok(()) };
            let input = search.input(&searched, &settings).map_err(reason)?;
            state.study.opened = Some(input.scenario.clone());
            leave_for(state, input, None, format!("This is the search's run with {words}."));
            state.study.swept = Some(searched.scenario.clone());
        }
        Step::Sweep(sweep) => state.study.sweep = Some(sweep),
        Step::Figure(figure) => state.study.figure = Some(figure),
        Step::HeatMap(is_heat_map) => state.study.is_heat_map = is_heat_map,
        Step::OpenPoint(swept, point) => {
            let Some(sweep) = &state.study.sweep else { return Ok(()) };
            let input = sweep.input(&swept, point).map_err(reason)?;
            let place = settings::place(sweep, point);
            leave_for(state, input, None, format!("This is the sweep's first run with {place}."));
            state.study.swept = Some(swept.scenario.clone());
        }
    }
    fill_study(state);
    Ok(())
}

/// No view opens empty.
fn fill_study(state: &mut State) {
    if state.study.mode == Mode::Compare && state.study.pinned.is_empty() {
        state.study.pinned.push(Same::new(Variant::new(BASELINE, (*state.input).clone())));
    } else if state.study.mode == Mode::Sweep && state.study.sweep.is_none() {
        state.study.sweep = Some(settings::first_sweep(&state.input, state.run.as_deref()));
    } else if state.study.mode == Mode::Search && state.study.search.is_none() {
        state.study.search = Some(settings::first_search(&state.input, state.run.as_deref()));
    }
}

/// The scenario as it stands is the baseline.
fn compare_all(state: &mut State, axis: &Axis) -> Result<(), Error> {
    let present = Draft::read(&state.input.scenario)?.effective(&axis.key).unwrap_or_default();
    let mut variants = Variant::each(&state.input, axis)?;
    variants.retain(|variant| variant.name != present);
    variants.insert(0, Variant::new(present, (*state.input).clone()));
    let price = state.study.pinned.first().and_then(|baseline| baseline.price);
    let priced = |variant| Same::new(Variant { price, ..variant });
    state.study.pinned = variants.into_iter().map(priced).collect();
    Ok(())
}

fn leave_for(state: &mut State, input: Input, job: Option<u32>, what: String) {
    state.replace(Same::new(input));
    state.note(format!("{what} {} or Back returns.", state.study.mode.name()));
    opening::look_afresh(state, View::default());
    (state.study.mode, state.view.selection) = (Mode::Run, job.map(Selection::Job));
}

/// Returns to the scenario that was swept. Sweeping a point would apply its values twice.
fn leave_point(state: &mut State) {
    let Some(swept) = state.study.swept.take() else { return };
    let (left, base) = (state.input.clone(), Input::new(&swept));
    let points = state.study.sweep.iter().flat_map(|sweep| {
        (0..sweep.points().min(MOST_POINTS)).flat_map(|it| sweep.input(&base, it))
    });
    let mut known = points.map(|point| point.scenario).chain(state.study.opened.clone());
    let was_edited = known.all(|scenario| scenario != left.scenario);
    drop(known);
    state.replace(Same::new(state.with_text(swept)));
    if was_edited && state.input != left {
        let (noun, action) = match state.study.mode {
            Mode::Search => ("search", "Search from that point"),
            _ => ("sweep", "Sweep the edited point"),
        };
        let sentence = format!(
            "The {noun} is of the scenario that its point came from, without your edits to that point."
        );
        state.tell(&sentence, action, Offer::Input(left));
    }
}

/// Takes the comparison, the sweep and the search of a link whose scenario has been opened.
pub(super) fn open_study(
    state: &mut State,
    Shared { mut variants, seeds, sweep, search, figure, view, swept, .. }: Shared,
) {
    if variants.len() > 1
        && let Err(error) = check_variants(&variants)
    {
        state.complain(format!("The link's comparison is left out: {error}"));
        variants.clear();
    }
    if let [_, .., last] = &variants[..]
        && last.name == UNPINNED
        && last.input == *state.input
    {
        variants.pop();
    }
    let mode = match &*view.tab {
        HEAT_MAP => Mode::Sweep,
        "" if search.is_some() => Mode::Search,
        "" if sweep.is_some() => Mode::Sweep,
        "" if !variants.is_empty() => Mode::Compare,
        name => Mode::ALL.into_iter().find(|mode| mode.name() == name).unwrap_or_default(),
    };
    let pinned = variants.into_iter().map(Same::new).collect();
    let is_heat_map = view.tab == HEAT_MAP;
    let shows_point = !mode.has_points() && (sweep.is_some() || search.is_some());
    state.study = Study {
        mode,
        pinned,
        further_seeds: seeds - 1,
        sweep,
        search,
        figure,
        is_heat_map,
        swept: if shows_point { swept } else { None },
        opened: None,
    };
    fill_study(state);
}

/// Gives the file that has just been opened to the variants of a link that left it out.
pub(super) fn restore_pinned_files(state: &mut State) {
    let restored = |pinned: &Same<Variant>| {
        let mut variant = (**pinned).clone();
        opening::lend_files(state, &mut variant.input);
        if variant == **pinned { pinned.clone() } else { Same::new(variant) }
    };
    state.study.pinned = state.study.pinned.iter().map(restored).collect();
}
