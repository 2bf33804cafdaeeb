//! What is being compared or swept. The views that show the results keep them.

use trainyard::unstable::{
    Axis, Draft, Figure, MOST_VARIANTS, Selection, Shared, Sweep, Variant, ViewState,
    changed_settings, check_variants, data_file,
};
use trainyard::{Error, Input, Trace};

use super::{Notice, Same, State, View, settings};
use crate::address;

/// The name of the column that follows the editor.
const UNPINNED: &str = "Now";
const BASELINE: &str = "Baseline";
/// What a link calls a sweep that is drawn as one.
const HEAT_MAP: &str = "Heat map";
/// Each variant holds its own copy of its files, and a link opens no more than this.
const MOST_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Run,
    Compare,
    Sweep,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Run, Self::Compare, Self::Sweep];

    /// Links hold these names, in place of a tab's.
    pub fn name(self) -> &'static str {
        ["Run", "Compare", "Sweep"][self as usize]
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Study {
    pub mode: Mode,
    /// The baseline first.
    pub pinned: Vec<Same<Variant>>,
    pub sweep: Option<Sweep>,
    pub figure: Option<Figure>,
    pub is_heat_map: bool,
    /// The point that was last opened, and the scenario that was being swept.
    opened: Option<[Same<Input>; 2]>,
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
    /// Those that are pinned, and then `input` if it is none of them.
    pub fn columns(&self, input: &Input) -> Vec<Same<Variant>> {
        let mut columns = self.pinned.clone();
        if (1..MOST_VARIANTS).contains(&columns.len())
            && columns.iter().all(|pinned| pinned.input != *input)
        {
            let variant = Variant::new(self.unused_name(UNPINNED), input.clone());
            columns.push(Same::new(Variant { price: columns[0].price, ..variant }));
        }
        columns
    }

    pub fn shared(&self, input: &Input, view: ViewState) -> Shared {
        let mut shared = Shared::new(input.clone(), view);
        shared.variants = self.columns(input).iter().map(|column| (**column).clone()).collect();
        (shared.sweep, shared.figure) = (self.sweep.clone(), self.figure);
        match self.mode {
            Mode::Run => {}
            Mode::Sweep if self.is_heat_map => shared.view.tab = HEAT_MAP.to_owned(),
            mode => shared.view.tab = mode.name().to_owned(),
        }
        shared
    }

    /// Without its variants' files, for an address that has no room for them.
    pub fn without_files(&self) -> Self {
        let bare = |pinned: &Same<Variant>| {
            let variant = Variant::new(&pinned.name, Input::new(&pinned.input.scenario));
            Same::new(Variant { price: pinned.price, ..variant })
        };
        Self { pinned: self.pinned.iter().map(bare).collect(), ..self.clone() }
    }

    /// Whether Back should lead from `self` to `earlier`.
    pub fn is_step_from(&self, earlier: &Self) -> bool {
        (self.mode, &self.pinned, &self.sweep) != (earlier.mode, &earlier.pinned, &earlier.sweep)
    }

    fn unused_name(&self, stem: &str) -> String {
        let mut names = [stem.to_owned()].into_iter().chain((2..).map(|n| format!("{stem} {n}")));
        names.find(|name| self.pinned.iter().all(|pinned| pinned.name != *name)).unwrap_or_default()
    }

    /// After its one change from the baseline, if that is short.
    fn name_for(&self, input: &Input) -> String {
        let changes = self.pinned.first().map(|first| changed_settings(&first.input, input));
        let name = match changes.as_ref().and_then(|changes| changes.as_deref().ok()) {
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
        let position = pinned.iter().position(|pinned| pinned == column).unwrap_or_else(|| {
            variant.name = self.name_for(&variant.input);
            pinned.push(column.clone());
            pinned.len() - 1
        });
        match &alter {
            Alter::Name(name) => name.trim().clone_into(&mut variant.name),
            Alter::Price(typed) if typed.trim().is_empty() => variant.price = None,
            Alter::Price(typed) => {
                let price = typed.trim().parse().ok().filter(|price| (0.0..=1e9).contains(price));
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

impl State {
    pub(super) fn step(&mut self, step: Step) {
        if let Err(reason) = self.try_step(step) {
            self.complain(reason);
        }
    }

    fn try_step(&mut self, step: Step) -> Result<(), String> {
        let reason = |error: Error| error.to_string();
        self.notice = None;
        match step {
            Step::Mode(mode) => {
                (self.study.mode, self.view.is_playing) = (mode, false);
                if mode == Mode::Sweep
                    && let Some([point, swept]) = self.study.opened.take()
                    && *point == *self.input
                {
                    self.replace(swept);
                }
            }
            Step::Restart => self.study.pinned.clear(),
            Step::CompareAll(key) => {
                let axis = Axis::parse(key).map_err(reason)?;
                check_room(axis.values.iter().map(|_| &*self.input))?;
                self.compare_all(&axis).map_err(reason)?;
            }
            Step::Column(column, alter) => {
                self.study.alter(&column, alter.clone())?;
                // Otherwise it would come straight back as the scenario being edited.
                if let (Alter::Remove, Some(first)) = (alter, self.study.pinned.first())
                    && column.input == *self.input
                {
                    self.replace(Same::new(first.input.clone()));
                }
            }
            Step::OpenVariant(variant, job) => {
                let what = format!("This is the variant “{}”.", variant.name);
                self.leave_for(variant.input.clone(), job, what);
            }
            Step::Sweep(sweep) => self.study.sweep = Some(sweep),
            Step::Figure(figure) => self.study.figure = Some(figure),
            Step::HeatMap(is_heat_map) => self.study.is_heat_map = is_heat_map,
            Step::OpenPoint(swept, point) => {
                let Some(sweep) = &self.study.sweep else { return Ok(()) };
                let input = sweep.input(&swept, point).map_err(reason)?;
                let place = settings::place(sweep, point);
                self.leave_for(input, None, format!("This is the sweep's first run with {place}."));
                self.study.opened = Some([self.input.clone(), swept]);
            }
        }
        self.fill_study();
        Ok(())
    }

    /// Neither view opens empty.
    fn fill_study(&mut self) {
        if self.study.mode == Mode::Compare && self.study.pinned.is_empty() {
            self.study.pinned.push(Same::new(Variant::new(BASELINE, (*self.input).clone())));
        } else if self.study.mode == Mode::Sweep && self.study.sweep.is_none() {
            self.study.sweep = Some(settings::first_sweep(&self.input, self.run.as_deref()));
        }
    }

    /// The scenario as it stands is the baseline.
    fn compare_all(&mut self, axis: &Axis) -> Result<(), Error> {
        let present = Draft::read(&self.input.scenario)?.effective(&axis.key).unwrap_or_default();
        let mut variants = Variant::each(&self.input, axis)?;
        variants.retain(|variant| variant.name != present);
        variants.insert(0, Variant::new(present, (*self.input).clone()));
        let price = self.study.pinned.first().and_then(|baseline| baseline.price);
        let priced = |variant| Same::new(Variant { price, ..variant });
        self.study.pinned = variants.into_iter().map(priced).collect();
        Ok(())
    }

    fn leave_for(&mut self, input: Input, job: Option<u32>, what: String) {
        // The address lags, and Back should return to this very view however soon it comes.
        address::write(&self.input, self.view.into(), &self.study, false);
        self.replace(Same::new(input));
        let text = format!("{what} {} or Back returns.", self.study.mode.name());
        self.notice = Some(Notice { text, is_error: false, offers: Vec::new() });
        (self.study.mode, self.view) = (Mode::Run, View::default());
        self.view.selection = job.map(Selection::Job);
        address::write(&self.input, self.view.into(), &self.study, true);
    }

    /// Takes the comparison and the sweep of a link whose scenario has been opened.
    pub(super) fn open_study(&mut self, Shared { mut variants, sweep, figure, view, .. }: Shared) {
        if variants.len() > 1
            && let Err(error) = check_variants(&variants)
        {
            self.complain(format!("The link's comparison is left out: {error}"));
            variants.clear();
        }
        variants.iter_mut().for_each(|variant| self.restore_files(&mut variant.input));
        if let [_, .., last] = &variants[..]
            && last.name == UNPINNED
            && last.input == *self.input
        {
            variants.pop();
        }
        let mode = match &*view.tab {
            HEAT_MAP => Mode::Sweep,
            "" if sweep.is_some() => Mode::Sweep,
            "" if !variants.is_empty() => Mode::Compare,
            name => Mode::ALL.into_iter().find(|mode| mode.name() == name).unwrap_or_default(),
        };
        let pinned = variants.into_iter().map(Same::new).collect();
        let is_heat_map = view.tab == HEAT_MAP;
        self.study = Study { mode, pinned, sweep, figure, is_heat_map, opened: None };
        self.fill_study();
    }

    /// For variants from a link that had no room for the file that has just been opened.
    pub(super) fn restore_pinned_files(&mut self) {
        let restored = |pinned: &Same<Variant>| {
            let mut variant = (**pinned).clone();
            self.restore_files(&mut variant.input);
            if variant == **pinned { pinned.clone() } else { Same::new(variant) }
        };
        self.study.pinned = self.study.pinned.iter().map(restored).collect();
    }

    /// Gives a variant the files that it names, if the address left them out and the page has them.
    fn restore_files(&self, input: &mut Input) {
        let Ok(draft) = Draft::read(&input.scenario) else { return };
        let held = |of: fn(&Input) -> &Option<Trace>, named: Option<String>| {
            let inputs = self.study.pinned.iter().map(|pinned| &pinned.input).chain([&*self.input]);
            let named = named?;
            inputs.flat_map(of).find(|file| named.ends_with(&file.name)).cloned()
        };
        input.trace =
            input.trace.take().or_else(|| held(|it| &it.trace, draft.get("workload.trace")));
        input.data = input.data.take().or_else(|| held(|it| &it.data, data_file(&draft)));
    }
}
