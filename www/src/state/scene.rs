//! What there is to draw of a run, at the finest grain that has been recorded.

use trainyard::unstable::{CableSeries, Recording, Series, Span, Track};

use crate::results::{Run, Window};
use crate::same::Same;

/// A run, and the finer recording of one window of it.
#[derive(Clone, PartialEq)]
pub struct Scene {
    pub run: Same<Run>,
    pub detail: Option<Same<Recording>>,
}

impl Scene {
    /// The finest link loads that cover `window`.
    pub fn series(&self, window: Window) -> &Series {
        let covers = |series: &&Series| {
            series.from_s <= window.from
                && window.until.min(self.run.extent.until) <= series_end(series)
        };
        self.detail
            .as_ref()
            .map(|detail| &detail.series)
            .filter(covers)
            .unwrap_or(&self.run.overview.series)
    }

    /// The load on the cable above `node`.
    pub fn load(&self, node: u32, time: f64) -> f64 {
        self.reading(node, time, |cable| &cable.load).unwrap_or_default()
    }

    /// The load on the busiest of its parallel links, if routing tells them apart.
    pub fn busiest_link(&self, node: u32, time: f64) -> Option<f64> {
        self.reading(node, time, |cable| &cable.busiest_link)
    }

    fn reading(&self, node: u32, time: f64, bins: fn(&CableSeries) -> &[f32]) -> Option<f64> {
        let series = self.series(Window { from: time, until: time });
        let bin = ((time - series.from_s) / series.bin_s) as usize;
        bins(cable(series, node)?).get(bin).copied().map(f64::from)
    }

    /// A recording with every span of `window`.
    pub fn spans(&self, window: Window) -> Option<&Recording> {
        let mut recordings =
            [Some(&self.run.overview), self.detail.as_deref()].into_iter().flatten();
        recordings
            .find(|recording| recording.from_s <= window.from && window.until <= recording.until_s)
    }
}

fn series_end(series: &Series) -> f64 {
    series.from_s + series.bin_s * series.cables.first().map_or(0, |cable| cable.load.len()) as f64
}

pub fn cable(series: &Series, node: u32) -> Option<&CableSeries> {
    series.cables.binary_search_by_key(&node, |cable| cable.node).ok().map(|at| &series.cables[at])
}

/// One job's spans, by start.
pub fn spans_of(recording: &Recording, job: u32) -> &[Span] {
    recording.track(job, Track::Job)
}
