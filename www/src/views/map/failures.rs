//! Marks what is dead or slow on the map.

use super::geometry::Geometry;
use crate::canvas::Painter;
use crate::results::Run;
use crate::words::percent;

pub fn paint(painter: &Painter, run: &Run, time: f64) {
    let (theme, failures) = (&painter.theme, run.failures_at(time));
    if failures.is_empty() {
        return;
    }
    let geometry = Geometry::new(run, painter.bounds);
    for failure in failures {
        let (node, is_link) = (failure.node, failure.kind == "slow-link");
        let mut rect = geometry.nodes[node as usize];
        let radius = (rect.height / 4.0).min(6.0);
        let mut label_at = (rect.width >= 36.0 && rect.height >= 20.0).then(|| rect.at(0.5, 0.0));
        if failure.speed == 0.0 {
            painter.faded(0.7, || painter.rounded(rect, radius, &theme.panel));
            painter.outline(rect, radius, 1.5, &theme.contention);
            let cross = rect.inset(radius / 2.0);
            painter.line([cross.at(0.0, 0.0), cross.at(1.0, 1.0)], 1.5, &theme.contention);
            painter.line([cross.at(0.0, 1.0), cross.at(1.0, 0.0)], 1.5, &theme.contention);
            continue;
        }
        if is_link
            && let Some(curve) = run.parent(node).and_then(|parent| geometry.cable(node, parent))
        {
            painter.line(curve.iter().copied(), 2.5, &theme.slow);
            label_at = Some(curve[2 * curve.len() / 3]);
        } else {
            if let Some(gpu) = failure.gpu {
                rect = geometry.gpus(node, run.node(node).gpus)(gpu);
            }
            painter.outline(rect, radius, 2.0, &theme.slow);
        }
        if let Some(at) = label_at {
            painter.pill(&format!("{} speed", percent(failure.speed)), at, &theme.slow);
        }
    }
}
