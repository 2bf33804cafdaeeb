//! What is being looked at: one selection, one cursor and one window for every view.

use trainyard::unstable::{Selection, ViewState};

use crate::results::{Run, Tab, Window};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct View {
    pub tab: Tab,
    pub selection: Option<Selection>,
    /// `None` until the user moves it.
    cursor: Option<f64>,
    /// `None` shows the whole run.
    window: Option<Window>,
    pub is_playing: bool,
    /// Simulated seconds per real second. `None` crosses the window in [`View::CROSSING_SECONDS`].
    speed: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum Look {
    Tab(Tab),
    Select(Option<Selection>),
    Seek(f64),
    /// Moves the cursor by this many real seconds of playing.
    Advance(f64),
    Play(bool),
    Speed(Option<f64>),
    /// Scales the window's width around a time, or else around the cursor.
    Zoom {
        factor: f64,
        around: Option<f64>,
    },
    /// By a share of the window's width.
    Pan(f64),
    Show(Window),
    Fit,
}

/// A view of one run, with nothing left to default.
#[derive(Clone, Copy, PartialEq)]
pub struct Focus {
    pub selection: Option<Selection>,
    pub cursor: f64,
    pub window: Window,
    pub is_playing: bool,
    pub speed: f64,
    /// `None` while the speed follows the window.
    pub chosen_speed: Option<f64>,
}

impl Focus {
    pub fn job(self) -> Option<u32> {
        if let Some(Selection::Job(job)) = self.selection { Some(job) } else { None }
    }
}

impl View {
    const CROSSING_SECONDS: f64 = 15.0;

    /// A link or an edit may have left the view pointing at what `run` does not have.
    pub fn of(self, run: &Run) -> Focus {
        let exists = |selection: &Selection| match *selection {
            Selection::Job(job) => (job as usize) < run.report.jobs.len(),
            Selection::Node(node) => (node as usize) < run.layout.nodes.len(),
            Selection::Uplink(node) => (node as usize) < run.layout.nodes.len() - 1,
        };
        let window = self.window.and_then(|window| window.within(run.extent)).unwrap_or(run.extent);
        Focus {
            selection: self.selection.filter(exists),
            cursor: run.extent.clamp(self.cursor.unwrap_or(run.opening_moment)),
            window,
            is_playing: self.is_playing,
            chosen_speed: self.speed,
            speed: self.speed.unwrap_or(window.width() / Self::CROSSING_SECONDS),
        }
    }

    pub fn apply(&mut self, look: Look, run: &Run) {
        let Focus { cursor, window, speed, .. } = self.of(run);
        let moved = |from: f64, width: f64| Window { from, until: from + width }.within(run.extent);
        match look {
            Look::Tab(tab) => {
                // Slow motion belongs to the packets.
                if self.tab == Tab::Packets && tab != Tab::Packets {
                    self.speed = None;
                }
                self.tab = tab;
            }
            Look::Select(selection) => self.selection = selection,
            Look::Seek(time) => self.seek(time, window, run),
            Look::Advance(seconds) => {
                self.seek(cursor + seconds * speed, window, run);
                self.is_playing &= self.cursor < Some(run.extent.until);
            }
            Look::Play(is_playing) => {
                if is_playing && cursor >= run.extent.until {
                    self.seek(run.extent.from, window, run);
                }
                self.is_playing = is_playing;
            }
            Look::Speed(speed) => self.speed = speed,
            Look::Zoom { factor, around } => {
                let around = window.clamp(around.unwrap_or(cursor));
                self.window =
                    moved(around - (around - window.from) * factor, window.width() * factor);
            }
            Look::Pan(share) => self.window = moved(window.at(share), window.width()),
            Look::Show(window) => self.window = window.within(run.extent),
            Look::Fit => self.window = None,
        }
    }

    /// The window turns a page to keep up with the cursor.
    fn seek(&mut self, time: f64, window: Window, run: &Run) {
        let time = run.extent.clamp(time);
        self.cursor = Some(time);
        if window.clamp(time) != time {
            let from = time - 0.1 * window.width();
            self.window = Window { from, until: from + window.width() }.within(run.extent);
        }
    }
}

impl From<View> for ViewState {
    fn from(view: View) -> Self {
        let Window { from, until } = view.window.unwrap_or(Window { from: 0.0, until: 0.0 });
        Self {
            tab: view.tab.name().to_owned(),
            cursor_s: view.cursor,
            from_s: from,
            until_s: until,
            selection: view.selection,
        }
    }
}

impl From<ViewState> for View {
    fn from(state: ViewState) -> Self {
        let window = Window { from: state.from_s, until: state.until_s };
        Self {
            tab: Tab::ALL.into_iter().find(|tab| tab.name() == state.tab).unwrap_or_default(),
            selection: state.selection,
            cursor: state.cursor_s.filter(|time| time.is_finite()),
            window: Some(window)
                .filter(|window| window.width().is_normal() && window.width() > 0.0),
            ..Self::default()
        }
    }
}
