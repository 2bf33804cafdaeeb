//! The timeline's rows. Only jobs in the window get one, so rows grow as the view zooms in.

use crate::canvas::Rect;
use crate::canvas::axis::Frame;
use crate::results::{Life, Run};

const TALLEST: f64 = 108.0;
/// The selected job always has room for its layers.
const SELECTED: f64 = 56.0;

pub struct Rows<'a> {
    pub lives: Vec<&'a Life>,
    /// The selected job's position, if it is in the window.
    pub selected: Option<usize>,
    /// The first row, as it is if it is not selected.
    first: Rect,
    /// How much taller the selected row is.
    extra: f64,
}

impl<'a> Rows<'a> {
    pub fn new(run: &'a Run, frame: &Frame, selected_job: Option<u32>) -> Self {
        let (mut lives, mut selected) = (Vec::new(), None);
        for life in &run.lives {
            if life.submit < frame.window.until && life.end > frame.window.from {
                if Some(life.job) == selected_job {
                    selected = Some(lives.len());
                }
                lives.push(life);
            }
        }
        let (room, count) = (frame.plot.height, lives.len() as f64);
        let (mut height, mut extra) = ((room / count).min(TALLEST), 0.0);
        if height < SELECTED && lives.len() > 1 && selected.is_some() {
            let selected_height = SELECTED.min(room / 2.0);
            height = (room - selected_height) / (count - 1.0);
            extra = selected_height - height;
        }
        Self { lives, selected, first: Rect { height, ..frame.plot }, extra }
    }

    /// Whether several jobs share a row of pixels.
    pub fn are_merged(&self) -> bool {
        self.first.height < 1.0
    }

    /// The jobs that are not merged with others, and their rows.
    pub fn apart(&self) -> impl Iterator<Item = (u32, Rect)> {
        let selected = self.selected.map_or(0..0, |selected| selected..selected + 1);
        (if self.are_merged() { selected } else { 0..self.lives.len() }).map(|at| self.row(at))
    }

    pub fn at(&self, y: f64) -> Option<(u32, Rect)> {
        let position = self.position(y);
        (y >= self.first.y && position < self.lives.len()).then(|| self.row(position))
    }

    /// The position of the row at `y`, or the number of rows if `y` is below them.
    pub fn position(&self, y: f64) -> usize {
        let among_equals = |y: f64| ((y - self.first.y) / self.first.height) as usize;
        let position = match self.selected {
            Some(selected) if among_equals(y) >= selected => {
                among_equals(y - self.extra).max(selected)
            }
            _ => among_equals(y),
        };
        position.min(self.lives.len())
    }

    pub fn row(&self, position: usize) -> (u32, Rect) {
        let extra = |applies: bool| if applies { self.extra } else { 0.0 };
        let is_below = self.selected.is_some_and(|selected| selected < position);
        let y = self.first.y + position as f64 * self.first.height + extra(is_below);
        let height = self.first.height + extra(self.selected == Some(position));
        (self.lives[position].job, Rect { y, height, ..self.first })
    }
}
