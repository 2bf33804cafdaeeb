//! A result for someone who decides and does not simulate: one HTML file, in plain words.
//!
//! A [`Brief`] is what is said, and `html` is how it looks.

mod chart;
mod html;
mod premises;

use serde::{Deserialize, Serialize};

use crate::base::units::format_seconds;
use crate::base::words::{capitalised, counted, date, grouped, listed};
use crate::experiment::compare::Comparison;
use crate::experiment::metrics::{Figure, Measurement, Setting, Unit, Verdict, distinct};
use crate::experiment::search::{Findings, Standing, Trials};

/// As many options or owners as a reader takes in.
const MOST_ROWS: usize = 8;
/// A table is a page wide.
const MOST_COLUMNS: usize = 5;
/// After those that the question names, from the one that matters most.
const USUAL: [Figure; 8] = [
    Figure::Cost,
    Figure::P95Wait,
    Figure::Tokens,
    Figure::Accuracy,
    Figure::Makespan,
    Figure::Energy,
    Figure::MeanWait,
    Figure::GpuUse,
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Brief {
    question: String,
    answer: String,
    /// The first is the cluster as it stands.
    options: Vec<Alternative>,
    /// Those that the question names.
    figures: Vec<Figure>,
    /// The figures across and up, and the options that are drawn against them.
    trade_off: Option<([Figure; 2], Vec<Dot>)>,
    /// The run that the others are changes to.
    present: Measurement,
    /// The assumptions and warnings of the runs that the answer rests on.
    caveats: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Alternative {
    name: String,
    /// By [`Figure`].
    values: Vec<Option<f64>>,
    is_chosen: bool,
    /// Such as `misses the goal`.
    remark: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Dot {
    values: [f64; 2],
    /// Its position among the options, if it is one.
    option: Option<usize>,
    /// Its position along the front.
    step: Option<usize>,
}

impl Alternative {
    fn new(name: &str, value: impl Fn(Figure) -> Option<f64>) -> Self {
        let values = Figure::ALL.map(value).into();
        Self { name: capitalised(name), values, is_chosen: false, remark: None }
    }

    fn get(&self, figure: Figure) -> Option<f64> {
        self.values[figure as usize]
    }
}

/// What an option is called in a chart. A number would run into a name such as `2 more hosts`.
fn letter(option: usize) -> char {
    char::from(b'A' + (option % 26) as u8)
}

fn caveats<'a>(runs: impl IntoIterator<Item = &'a Measurement>) -> Vec<String> {
    runs.into_iter().flat_map(|run| run.assumptions.iter().chain(&run.warnings)).cloned().collect()
}

impl Brief {
    pub fn of_run(run: &Measurement) -> Self {
        let show =
            |figure: Figure| Some(figure.unit().show_in(run.get(figure)?, &run.setting.currency));
        let (jobs, time) = (run.setting.jobs, show(Figure::Makespan).unwrap_or_default());
        let mut answer = vec![match run.work.jobs {
            _ if jobs == 0 => "There are no jobs.".to_owned(),
            1 if jobs == 1 => format!("The job finishes in {time}."),
            done if done == jobs => format!("All {} finish in {time}.", counted(jobs, "job")),
            done => {
                format!("Of {}, {} finish, in {time}.", counted(jobs, "job"), grouped(done as u64))
            }
        }];
        if run.get(Figure::MeanWait) > Some(0.0) {
            let [mean, p95] =
                [Figure::MeanWait, Figure::P95Wait].map(|it| show(it).unwrap_or_default());
            answer.push(format!("Jobs wait {mean} on average, and 95% of them {p95} or less."));
        }
        let spent = [("costs", Figure::Cost), ("uses", Figure::Energy)];
        let spent =
            spent.iter().filter_map(|(verb, figure)| Some(format!("{verb} {}", show(*figure)?)));
        answer.push(format!("The cluster {} over that time.", listed(&spent.collect::<Vec<_>>())));
        Self {
            question: "How long does this work take, and what does it cost?".to_owned(),
            answer: answer.join(" "),
            options: vec![Alternative::new("As it stands", |figure| run.get(figure))],
            figures: Vec::new(),
            trade_off: None,
            caveats: caveats([run]),
            present: run.clone(),
        }
    }

    /// `baseline` is the first variant's first run.
    pub fn of_comparison(comparison: &Comparison, baseline: &Measurement) -> Self {
        let cell = |figure: Figure, at: usize| {
            comparison.rows.iter().find(|row| row.key == figure.key()).map(|row| row.cells[at])
        };
        let lead = comparison.lead().map(|(figure, _)| figure);
        let options = comparison.columns.iter().enumerate().map(|(at, column)| {
            let judged = lead.and_then(|figure| cell(figure, at));
            let verdict = judged.and_then(|it| it.difference).map(|it| it.verdict);
            Alternative {
                is_chosen: comparison.best() == Some(at)
                    && judged.is_some_and(|it| it.is_better == Some(true)),
                remark: (verdict == Some(Verdict::OtherWork)).then(|| "does other work".to_owned()),
                ..Alternative::new(&column.name, |figure| cell(figure, at)?.value)
            }
        });
        let name = comparison.columns.first().map_or("", |column| &column.name);
        let assumptions = comparison.assumptions.iter().map(|it| it.text.clone());
        Self {
            question: format!("Does any of these options do better than “{name}”?"),
            answer: comparison.finding(Figure::plain, "option", ""),
            options: options.collect(),
            figures: lead.into_iter().collect(),
            trade_off: None,
            present: baseline.clone(),
            caveats: assumptions.collect(),
        }
    }

    pub fn of_search(trials: &Trials, findings: &Findings) -> Self {
        let chosen = findings.best.or(findings.nearest);
        let is_shown = |at: &usize| findings.outcomes[*at].is_comparable();
        let rest = findings.front.iter().chain(&findings.order).copied();
        let mut shown = distinct(
            [0].into_iter().chain(chosen).chain(rest).filter(is_shown).take(2 * MOST_ROWS + 2),
        );
        shown.truncate(MOST_ROWS);
        let options = shown.iter().map(|&at| {
            let (outcome, words) = (&findings.outcomes[at], &trials.candidates.all[at].words);
            Alternative {
                is_chosen: findings.best == Some(at),
                remark: (outcome.standing == Standing::Misses)
                    .then(|| "misses the goal".to_owned()),
                ..Alternative::new(if at == 0 { "As it stands" } else { words }, |it| {
                    outcome.get(it)
                })
            }
        });
        let trade_off = findings.trade_off.map(|goals| {
            let dots = findings.charted().into_iter().filter_map(|at| {
                let [across, up] = goals.map(|goal| findings.outcomes[at].get(goal.figure));
                let [option, step] =
                    [&shown, &findings.front].map(|all| all.iter().position(|it| *it == at));
                Some(Dot { values: [across?, up?], option, step })
            });
            (goals.map(|goal| goal.figure), dots.collect())
        });
        let first_run =
            |at: usize| trials.runs(at)[0].first().copied().filter(|it| it.refusal.is_none());
        let [present, chosen] = [Some(0), chosen].map(|at| first_run(at?));
        Self {
            question: findings.question.clone(),
            answer: findings.answer.clone(),
            options: options.collect(),
            figures: trials.search.figures().collect(),
            trade_off,
            present: present.or(chosen).cloned().unwrap_or_default(),
            caveats: caveats(chosen.into_iter().chain(present)),
        }
    }

    /// The figures of its table: those that are asked about, and then others that tell something.
    fn columns(&self) -> Vec<Figure> {
        let tells = |figure: &Figure| self.options.iter().any(|it| it.get(*figure) > Some(0.0));
        let mut columns =
            distinct(self.figures.iter().copied().chain(USUAL.into_iter().filter(tells)));
        columns.truncate(MOST_COLUMNS);
        columns
    }

    fn show(&self, unit: Unit, value: f64) -> String {
        unit.show_in(value, &self.present.setting.currency)
    }

    /// Such as `400 jobs from 1 Sep 2025 to 30 Sep 2025, on 14 hosts with 112 GPUs`.
    fn scope(&self) -> String {
        let Setting { hosts, gpus, cores, jobs, begins_s, .. } = self.present.setting;
        let length = self.present.get(Figure::Makespan).unwrap_or_default();
        let period = match begins_s.map(|first| [first, first + length].map(date)) {
            Some([first, last]) if first == last => format!("on {first}"),
            Some([first, last]) => format!("from {first} to {last}"),
            None => format!("over {}", format_seconds(length)),
        };
        let size =
            if gpus > 0 { counted(gpus as usize, "GPU") } else { counted(cores as usize, "core") };
        format!("{} {period}, on {} with {size}", counted(jobs, "job"), counted(hosts, "host"))
    }
}
