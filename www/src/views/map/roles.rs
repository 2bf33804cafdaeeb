//! Marks the hosts of federated jobs' aggregators and of parameter servers.

use super::geometry::Geometry;
use crate::canvas::{Align, Painter, Point};
use crate::results::Run;

/// A role's name, and a shorter one for a narrow host.
type Role = [&'static str; 2];

/// Each host that has a role at `time`, with the job that it serves.
pub fn roles(run: &Run, running: &[u32], time: f64) -> Vec<(u32, u32, Role)> {
    let mut roles = Vec::new();
    for &job in running {
        let report = run.job(job);
        if report.federated.is_some() {
            let host = run.hosts_at(job, time).and_then(<[_]>::first);
            roles.extend(host.map(|share| (share.host, job, ["aggregator", "agg."])));
        }
        let Some(parameter_server) = &report.parameter_server else { continue };
        // The report has only their last hosts, which hold once nothing more can move them.
        let is_last_stint = report.stints.last().is_none_or(|stint| stint.start_s <= time);
        let later = &run.report.failures[run.failures_until(time).len()..];
        if is_last_stint
            && (parameter_server.server_restarts == 0 || later.iter().all(|it| it.speed > 0.0))
        {
            roles.extend(parameter_server.servers.iter().map(|host| (*host, job, ["server"; 2])));
        }
    }
    roles
}

/// A diamond on the host's corner for each and, where there is room, the first one's name.
pub fn paint(painter: &Painter, run: &Run, roles: &[(u32, u32, Role)]) {
    if roles.is_empty() {
        return;
    }
    let (theme, geometry) = (&painter.theme, Geometry::new(run, painter.bounds));
    let mut marked = vec![0_u32; geometry.host_count];
    for &(host, job, names) in roles {
        let (rect, count) = (geometry.nodes[host as usize], &mut marked[host as usize]);
        let size = (rect.height / 2.5).clamp(2.5, 5.0);
        let along = size + 1.5 * size * f64::from(*count);
        if *count == 0 || along < rect.width - size {
            for (size, colour) in [(size + 1.5, &*theme.panel), (size, theme.job(job))] {
                let corners = [(-size, 0.0), (0.0, -size), (size, 0.0), (0.0, size)];
                let corner = |(x, y)| Point { x: rect.x + along + x, y: rect.y + y };
                painter.polygon(corners.map(corner), colour);
            }
        }
        if *count == 0 && geometry.is_one_row && run.kinds_of_host.names.is_empty() {
            let at = Point { x: rect.centre().x, y: rect.bottom() + 8.0 };
            painter.text(names[usize::from(rect.width < 60.0)], at, Align::Centre, &theme.ink);
        }
        *count += 1;
    }
}
