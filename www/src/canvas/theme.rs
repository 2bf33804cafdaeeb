//! The style sheet's colours, for canvases.

use gloo_utils::window;
use web_sys::Element;

pub const JOB_COLOURS: u32 = 10;

/// The name of the CSS variable that holds a job's colour.
pub fn job_colour(job: u32) -> String {
    format!("--job-{}", job % JOB_COLOURS)
}

#[derive(Clone)]
pub struct Theme {
    pub font: String,
    pub ink: String,
    pub muted: String,
    pub line: String,
    pub idle: String,
    pub panel: String,
    pub well: String,
    /// Text on a job's colour.
    pub on_colour: String,
    pub on_communication: String,
    pub waiting: String,
    pub communication: String,
    pub contention: String,
    pub slow: String,
    jobs: Vec<String>,
}

impl Theme {
    pub(super) fn of(element: &Element) -> Option<Self> {
        let style = window().get_computed_style(element).ok()??;
        let value = |name: &str| style.get_property_value(name).unwrap_or_default();
        Some(Self {
            font: value("font-family"),
            ink: value("--ink"),
            muted: value("--muted"),
            line: value("--line"),
            idle: value("--idle"),
            panel: value("--panel"),
            well: value("--well"),
            on_colour: value("--on-colour"),
            on_communication: value("--on-communication"),
            waiting: value("--waiting"),
            communication: value("--communication"),
            contention: value("--contention"),
            slow: value("--slow"),
            jobs: (0..JOB_COLOURS).map(|job| value(&job_colour(job))).collect(),
        })
    }

    pub fn job(&self, job: u32) -> &str {
        &self.jobs[(job % JOB_COLOURS) as usize]
    }
}
