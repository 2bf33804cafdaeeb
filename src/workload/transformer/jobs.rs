//! Gives each job that names a transformer a model of its own, laid out on its GPUs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::fit::{Request, Room};
use super::ranking::Ranking;
use super::{Estimate, Layout, Memory, PRECISIONS, Shape, Traffic};
use crate::base::error::{Error, Result, excerpt, require};
use crate::base::ids::HostId;
use crate::base::limits;
use crate::base::units::{Bytes, Time};
use crate::base::warning::{Consequence, Remedy, Warning};
use crate::scenario::{self, Parallelism, Scenario, Stack};
use crate::topology::{GpuType, Host, Topology};
use crate::workload::catalogue::{ModelKind, whole};
use crate::workload::{Catalogue, GpuMemory, Job, Model, ModelId, Work};

pub(in crate::workload) struct Layouts<'a> {
    scenario: &'a Scenario,
    cluster: &'a Topology,
    /// The layouts of the jobs that leave every setting open.
    usual: BTreeMap<(ModelId, Room), Result<Arc<Model>>>,
    next_id: usize,
    types_in_use: BTreeSet<GpuType>,
    /// Whether any GPU can hold several jobs, which then divide its memory.
    shares_gpus: bool,
    pub warnings: Vec<Warning>,
}

impl<'a> Layouts<'a> {
    pub fn new(scenario: &'a Scenario, cluster: &'a Topology, catalogue: &Catalogue) -> Self {
        let shares_gpus = cluster.hosts().iter().any(|host| host.jobs_per_gpu > 1);
        Self {
            scenario,
            cluster,
            usual: BTreeMap::new(),
            next_id: catalogue.names().count(),
            types_in_use: cluster.hosts().iter().map(|host| host.gpu).collect(),
            shares_gpus,
            warnings: Vec::new(),
        }
    }

    /// A listed job that cannot fit is an error. One from a trace, a generator or a mix is rejected.
    pub fn apply(&mut self, position: usize, job: &mut Job) -> Result<()> {
        let listed = self.scenario.jobs.get(position).filter(|listed| listed.model.is_some());
        let key = |name: &str| format!("jobs.{position}.{name}");
        let Some((named, shape)) = job.work.model().and_then(|model| match model.kind {
            ModelKind::Transformer(shape) => Some((model.clone(), shape)),
            _ => None,
        }) else {
            return self.scenario.jobs.get(position).map_or(Ok(()), |it| refuse_settings(it, key));
        };
        let room = room(self.cluster, job);
        let fitted = match listed.and_then(|listed| listed.transformer.as_deref()) {
            Some(given) => self
                .check_precision(job, given)
                .and_then(|()| self.lay_out(&named, shape, given, room)),
            None => self.usual.get(&(named.id, room)).cloned().unwrap_or_else(|| {
                let fitted = self.lay_out(&named, shape, &Parallelism::default(), room);
                self.usual.entry((named.id, room)).or_insert(fitted).clone()
            }),
        };
        let tokens = listed.and_then(|listed| listed.tokens);
        let outcome = fitted.and_then(|fitted| {
            let per_step = fitted.layout().map_or(1.0, |layout| layout.tokens_per_step());
            let needed = match fitted.layout() {
                Some(layout) if self.shares_gpus || listed.is_some() => {
                    Some(Memory::of(layout).total())
                }
                _ => None,
            };
            if let Some(needed) = needed.filter(|needed| *needed > room.memory) {
                let text = format!(
                    "`{}` needs {:.0} GiB on each GPU, which is more than they have.",
                    excerpt(&job.name),
                    needed.gibibytes().ceil()
                );
                let remedy =
                    Remedy::set("Say what would fit", &key("transformer.may_exceed_memory"), "");
                self.warnings.push(Warning::new(Consequence::Unreal, text, remedy));
            }
            if let Some(needed) = needed
                && self.shares_gpus
            {
                job.gpu_memory =
                    Some(GpuMemory::new(needed.min(room.memory), &self.cluster.gpu_types).into());
            }
            if let Work::Iterations { model, .. } | Work::Filling { model, .. } = &mut job.work {
                *model = fitted;
            }
            if let (Work::Iterations { count, .. }, Some(tokens)) = (&mut job.work, tokens) {
                *count = (tokens / per_step).ceil() as u64;
            }
            let length = if tokens.is_some() { "jobs.N.tokens" } else { "jobs.N.iterations" };
            job.work.check_length().map_err(|message| Error::at(length, message))
        });
        match outcome {
            Err(error) if listed.is_none() => {
                job.refusal = Some(error.message.trim_end_matches('.').into());
                Ok(())
            }
            outcome => {
                outcome.map_err(|error| error.in_entry("jobs.N", &format!("jobs.{position}")))
            }
        }
    }

    fn check_precision(&self, job: &Job, given: &Parallelism) -> Result<()> {
        let Some(name) = &given.precision else { return Ok(()) };
        let precision = PRECISIONS.find(name)?;
        match hosts(self.cluster, job).find(|(id, _)| !precision.is_on(self.cluster.gpu_of(*id))) {
            Some((_, host)) => {
                let fix = "Remove this, or give the job a `gpu` type that has it";
                Err(Error::at(
                    PRECISIONS.key,
                    format!("`{}` has no {name}. {fix}.", excerpt(&host.gpu_name)),
                ))
            }
            None => Ok(()),
        }
    }

    fn lay_out(
        &mut self,
        named: &Model,
        shape: Shape,
        given: &Parallelism,
        room: Room,
    ) -> Result<Arc<Model>> {
        require(room.gpus > 0, "jobs.N.gpus", "a transformer needs GPUs. Give it some.")?;
        let stack = Stack::find(&given.stack, &self.scenario.stacks)?;
        let layout = Request::new(shape, given.clone(), stack)?.fit(self.cluster, room)?;
        let by_gpu = self.cluster.gpu_types.all.iter().enumerate().map(|(position, gpu)| {
            let estimate = self
                .types_in_use
                .contains(&GpuType(position))
                .then(|| Estimate::new(&layout, self.cluster, gpu, room.gpus_per_host));
            let picos =
                estimate.map_or(0.0, |estimate| estimate.step_picos(&layout, Traffic::Expert));
            whole(shape.parameters(), Time::from_picos_f64(picos))
        });
        let (id, name, by_gpu) = (ModelId(self.next_id), named.name.clone(), by_gpu.collect());
        self.next_id += 1;
        let model = Model { id, name, by_gpu, kind: ModelKind::LaidOut(layout.into()) };
        require(
            model.slowest_iteration() <= limits::TIME,
            "jobs.N.transformer",
            "one step would take over 100 years. Use a smaller batch.",
        )?;
        Ok(model.into())
    }
}

/// The `count` quickest layouts of a job's model and stack that need at most `memory` and leave a tenth
/// free, with what `given` leaves open. If none needs so little, they are those that need least.
pub(crate) fn rank_layouts(
    cluster: &Topology,
    job: &Job,
    (present, given): (&Layout, Parallelism),
    memory: Bytes,
    count: usize,
) -> Result<Ranking> {
    let (request, room) = (Request::new(present.shape, given, present.stack)?, room(cluster, job));
    let quickest = request.rank(cluster, room, memory.min(room.usable_memory()), count);
    Ok(if quickest.best.is_empty() { request.leanest(room, count) } else { quickest })
}

fn room(cluster: &Topology, job: &Job) -> Room {
    let of_host = |(id, host): (HostId, &Host)| Room {
        gpus: job.gpus,
        gpus_per_host: host.gpus(),
        gpus_per_domain: cluster.gpus_per_domain(id),
        memory: cluster.gpu_of(id).memory,
        gpu: host.gpu,
    };
    let peak = |room: Room| cluster.gpu_types.get(room.gpu).tflops;
    let room = hosts(cluster, job).map(of_host).reduce(|a, b| Room {
        memory: a.memory.min(b.memory),
        gpu: if peak(b) < peak(a) { b.gpu } else { a.gpu },
        ..if a.gpus_per_host < b.gpus_per_host { b } else { a }
    });
    // With no host at all, the scheduler gives the reason.
    room.unwrap_or(Room {
        gpus: job.gpus,
        gpus_per_host: job.gpus,
        gpus_per_domain: job.gpus,
        memory: Bytes(u64::MAX),
        gpu: cluster.hosts()[0].gpu,
    })
}

/// The hosts with GPUs that the job can get.
fn hosts<'a>(cluster: &'a Topology, job: &'a Job) -> impl Iterator<Item = (HostId, &'a Host)> {
    (0..).map(HostId).zip(cluster.hosts()).filter(move |(id, host)| {
        host.gpus() > 0
            && job.constraint.as_ref().is_none_or(|it| it.hosts.contains(*id))
            && (job.place.is_empty() || job.place.binary_search_by_key(id, |it| it.0).is_ok())
    })
}

/// Refuses a transformer's settings on a job that does not train one on its own GPUs.
fn refuse_settings(job: &scenario::Job, key: impl Fn(&str) -> String) -> Result<()> {
    let given = [
        ("transformer", job.transformer.is_some()),
        ("tokens", job.tokens.is_some()),
        ("measured_step", job.measured_step.is_some()),
    ];
    for (name, is_given) in given {
        require(
            !is_given,
            key(name),
            "this is for a transformer on the job's own GPUs. Use a `model` such as `llama3-8b`, or remove it.",
        )?;
    }
    Ok(())
}
