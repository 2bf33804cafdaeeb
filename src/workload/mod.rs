//! The jobs of a run: from the scenario's list, from a trace and from a generator.

mod catalogue;
pub(crate) mod cell;
mod collective;
mod constraint;
pub(crate) mod federation;
mod generator;
mod gpu_memory;
mod mix;
mod place;
mod queues;
pub(crate) mod table;
mod ties;
pub(crate) mod trace;
pub(crate) mod transformer;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub(crate) use catalogue::{Catalogue, Model, ModelId, ModelKind};
pub(crate) use collective::OPERATIONS;
pub(crate) use constraint::Constraint;
use constraint::Constraints;
use federation::Federation;
pub(crate) use gpu_memory::GpuMemory;
pub(crate) use queues::{PREEMPTED, Preempted, Queues};
pub(crate) use ties::{Throttle, Ties};
pub use trace::{Inspection, LargestJob, Totals, inspect};
pub(crate) use trace::{PastUse, Recorded};
use transformer::Layouts;

use crate::base::error::{Error, Result, excerpt, require};
use crate::base::ids::{HostId, PartitionId, QosId, ReservationId};
use crate::base::limits;
use crate::base::random::Key;
use crate::base::units::{Bytes, Time};
use crate::base::warning::{Consequence, Remedy, Warning};
use crate::scenario::{Input, Names, Scenario};
use crate::topology::{GpuType, RecordedType, Topology};

#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub name: String,
    pub submit: Time,
    pub gpus: u32,
    /// Cores and memory for the whole job.
    pub cpus: u32,
    pub memory: Bytes,
    /// How many hosts it runs on, unless the placement policy chooses.
    pub host_count: Option<u32>,
    /// GPUs by host, in ascending order. Empty if the placement policy chooses.
    pub place: Vec<(HostId, u32)>,
    /// The host and index of each GPU that its `place` names, in ascending order.
    pub named_gpus: Box<[(HostId, u32)]>,
    /// What it needs of each GPU's memory, if that is known and the cluster shares any GPU.
    pub gpu_memory: Option<Arc<GpuMemory>>,
    /// A job without a constraint can run anywhere, for any time.
    pub constraint: Option<Arc<Constraint>>,
    pub qos: Option<QosId>,
    pub reservation: Option<ReservationId>,
    pub ties: Option<Box<Ties>>,
    pub work: Work,
    /// The type of GPU that its duration was recorded on, if that is known.
    pub recorded_on: Option<RecordedType>,
    /// What the scheduler is told of its length.
    pub estimate: Option<Time>,
    pub organisation: Option<Box<str>>,
    pub user: Option<Box<str>>,
    /// A higher priority goes first, under the orders that read it.
    pub priority: i32,
    /// What became of it on the real cluster, if its trace says.
    pub recorded: Option<Box<Recorded>>,
    /// Why it could not run on any hosts.
    pub refusal: Option<Box<str>>,
}

impl Job {
    /// The cores that it queues for.
    pub fn fewest_cpus(&self) -> u32 {
        if let Work::Moldable(_) = self.work { 1 } else { self.cpus }
    }

    /// The partitions that it may run in, of which the first gives it its priority.
    pub fn partitions(&self) -> &[PartitionId] {
        self.constraint.as_ref().map_or(&[], |constraint| &constraint.partitions)
    }

    fn ties_mut(&mut self) -> &mut Ties {
        self.ties.get_or_insert_default()
    }

    /// A job that asks for GPUs alone, anywhere.
    fn new(name: String, submit: Time, gpus: u32, work: Work) -> Self {
        Self {
            name,
            submit,
            gpus,
            cpus: 0,
            memory: Bytes(0),
            host_count: None,
            place: Vec::new(),
            named_gpus: Box::default(),
            gpu_memory: None,
            constraint: None,
            qos: None,
            reservation: None,
            ties: None,
            work,
            recorded_on: None,
            estimate: None,
            organisation: None,
            user: None,
            priority: 0,
            recorded: None,
            refusal: None,
        }
    }
}

/// Work that takes less time on more cores, by Amdahl's law.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moldable {
    pub on_one_core: Time,
    pub serial_share: f64,
}

impl Moldable {
    /// The work's time on `cores`, as a share of its time on one.
    pub fn shrinkage(self, cores: u32) -> f64 {
        self.serial_share + (1.0 - self.serial_share) / f64::from(cores)
    }

    pub fn time_on(self, cores: u32) -> Time {
        self.on_one_core.scaled(self.shrinkage(cores))
    }
}

/// How long a job runs.
#[derive(Clone, Debug)]
pub(crate) enum Work {
    /// Exactly this long, sending nothing.
    Fixed(Time),
    /// On one host, on as many of its `cpus` as the scheduler gives it.
    Moldable(Moldable),
    /// This many iterations. `recorded` is its duration when the network is off.
    Iterations { model: Arc<Model>, count: u64, recorded: Option<Time> },
    /// The job does as many iterations as fill this time when it runs alone, tightly packed.
    Filling { model: Arc<Model>, duration: Time },
    /// The job's clients train, and its own resources only hold the aggregator.
    Federated(Arc<Federation>),
}

impl Work {
    /// Builds the work, unless these settings give it no length.
    fn new(
        model: Option<Arc<Model>>,
        iterations: Option<u64>,
        duration: Option<Time>,
    ) -> Option<Self> {
        Some(match (model, iterations) {
            (Some(model), Some(count)) => Self::Iterations { model, count, recorded: duration },
            (Some(model), None) => Self::Filling { model, duration: duration? },
            (None, _) => Self::Fixed(duration?),
        })
    }

    pub fn federation(&self) -> Option<&Arc<Federation>> {
        if let Self::Federated(federation) = self { Some(federation) } else { None }
    }

    /// The one that its own GPUs train.
    pub fn model(&self) -> Option<&Arc<Model>> {
        match self {
            Self::Fixed(_) | Self::Moldable(_) | Self::Federated(_) => None,
            Self::Iterations { model, .. } | Self::Filling { model, .. } => Some(model),
        }
    }

    /// Whether, where it only takes time, that time is a stated one.
    pub fn is_timed(&self) -> bool {
        matches!(
            self,
            Self::Fixed(_) | Self::Filling { .. } | Self::Iterations { recorded: Some(_), .. }
        )
    }

    /// The recorded time, or else the compute time on the slowest of `gpus`, or on `cores`.
    pub fn time_without_network(
        &self,
        gpus: impl IntoIterator<Item = GpuType>,
        cores: u32,
    ) -> Time {
        match self {
            Self::Fixed(duration)
            | Self::Filling { duration, .. }
            | Self::Iterations { recorded: Some(duration), .. } => *duration,
            Self::Iterations { model, count, .. } => {
                gpus.into_iter().map(|gpu| model.compute(gpu)).max().unwrap_or_default() * *count
            }
            Self::Moldable(work) => work.time_on(cores),
            Self::Federated(federation) => federation.expected_time(),
        }
    }

    fn check_length(&self) -> Result<(), String> {
        match self {
            Self::Iterations { model, count, .. }
                if model.slowest_iteration() * *count > limits::TIME =>
            {
                Err(format!("{count} iterations of {} take over 100 years. Use fewer.", model.name))
            }
            _ => Ok(()),
        }
    }
}

/// Every job of a run, and what a reader of its report should know about them.
#[derive(Debug, Default)]
pub(crate) struct Workload {
    pub jobs: Vec<Job>,
    pub queues: Arc<Queues>,
    /// What was used before the run began, as far as fair share remembers it.
    pub past_use: Vec<PastUse>,
    pub warnings: Vec<Warning>,
    /// The time since 1970 at which the run starts, if its trace has dates and keeps its pace.
    pub epoch: Option<Time>,
    /// The model names of the trace that stood for other models.
    pub aliases: BTreeMap<String, String>,
}

impl Workload {
    pub fn new(scenario: &Scenario, input: &Input, cluster: &Topology) -> Result<Self> {
        let catalogue = Catalogue::new(scenario, &cluster.gpu_types);
        let settings = &scenario.workload;
        let queues = Arc::new(Queues::new(scenario, cluster)?);
        let mut workload = Self { queues: queues.clone(), ..Self::default() };
        let mut constraints = Constraints::new(&queues, cluster);
        workload.add_listed(scenario, input, &catalogue, &mut constraints, cluster)?;
        ties::tie_listed(&mut workload.jobs, &scenario.jobs)?;
        match (&input.trace, &settings.trace) {
            (Some(trace), _) => {
                trace::add(&mut workload, trace, scenario, &catalogue, &mut constraints)?
            }
            (None, Some(name)) => {
                let message = format!(
                    "the trace `{}` is not loaded. Open that file too, or name it with `--trace`.",
                    excerpt(name)
                );
                return Err(Error::at("workload.trace", message));
            }
            (None, None) => {}
        }
        if let Some(given) = &settings.generate {
            workload.jobs.extend(generator::generate(given, &catalogue, Key::seed(scenario.seed))?);
        }
        let count = workload.jobs.len();
        require(
            count as u64 <= limits::JOBS,
            "workload",
            format_args!("this makes {count} jobs. The limit is {}.", limits::JOBS),
        )?;
        workload.assume_models(&settings.mix, &catalogue, Key::seed(scenario.seed))?;
        workload.federate_unlisted(scenario)?;
        let mut layouts = Layouts::new(scenario, cluster, &catalogue);
        for (position, job) in workload.jobs.iter_mut().enumerate() {
            layouts.apply(position, job)?;
        }
        workload.warnings.append(&mut layouts.warnings);
        workload.warn_of_scaling(cluster);
        workload.warn_of_speedups(cluster);
        Ok(workload)
    }

    fn warn_of_scaling(&mut self, cluster: &Topology) {
        let mut models = self.jobs.iter().filter_map(|job| job.work.model());
        let Some(model) = models.find(|model| matches!(model.kind, ModelKind::Measured)) else {
            return;
        };
        let hosts = cluster
            .hosts()
            .iter()
            .map(|host| (&host.gpu_name, cluster.gpu_types.get(host.gpu).measured_as()));
        let scaled: BTreeMap<_, _> = hosts.filter(|(_, (_, factor))| *factor != 1.0).collect();
        self.warnings.extend(scaled.into_iter().map(|(name, (measured, factor))| {
            let text = format!(
                "Models such as `{}` were not measured on `{}`. Their `{measured}` times are scaled by {factor:.2}, the ratio of the peak rates.",
                model.name,
                excerpt(name),
            );
            Warning::new(Consequence::Assumed, text, Remedy::manual("transformers.md#gpu-types"))
        }));
    }

    fn warn_of_speedups(&mut self, cluster: &Topology) {
        if cluster.speedups.types().next().is_none() {
            return;
        }
        let names = cluster.hosts().iter().zip(cluster.host_ids()).filter(|(it, _)| it.gpus() > 0);
        let host_of_type: BTreeMap<_, _> = names.map(|(host, id)| (&host.gpu_name, id)).collect();
        for (recorded, old) in cluster.speedups.types() {
            for (new, host) in &host_of_type {
                let Some(speedup) = cluster.speedup(Some(recorded), *host) else { continue };
                let [old, new] = [old, new].map(excerpt);
                let text = format!(
                    "Jobs that were recorded on `{old}` are taken to run {speedup:.2} times as fast on `{new}`. To change that, set `workload.speedups.{new}`."
                );
                let remedy = Remedy::review("workload.speedups");
                self.warnings.push(Warning::new(Consequence::Assumed, text, remedy));
            }
        }
    }

    fn add_listed(
        &mut self,
        scenario: &Scenario,
        input: &Input,
        catalogue: &Catalogue,
        constraints: &mut Constraints<'_>,
        cluster: &Topology,
    ) -> Result<()> {
        for (position, job) in scenario.jobs.iter().enumerate() {
            let key = |name: &str| format!("jobs.{position}.{name}");
            let model = job.model.as_ref().map(|name| catalogue.require(name, key("model")));
            let moldable = job
                .work
                .map(|on_one_core| Moldable { on_one_core, serial_share: job.serial_share });
            let model = model.transpose()?;
            let counts = job.place.iter().map(|(host, gpus)| (HostId(*host), gpus.count()));
            let placed = counts.clone().fold(0, |sum: u32, (_, gpus)| sum.saturating_add(gpus));
            let gpus = job.gpus.unwrap_or(placed);
            let collective =
                job.collective.as_ref().map(|given| collective::model(given, gpus, cluster));
            let in_job = |error: Error| error.in_entry("jobs.N", &format!("jobs.{position}"));
            let collective = collective.transpose().map_err(in_job)?.map(Arc::new);
            let work =
                federation::of_listed(scenario, position, model.as_deref(), input.data.as_ref())?
                    // Tokens become a number of steps once the job is laid out.
                    .or_else(|| {
                        Work::new(
                            model.or(collective),
                            job.iterations.or(job.tokens.map(|_| 1)),
                            job.duration,
                        )
                    })
                    .or(moldable.map(Work::Moldable))
                    .expect("the scenario's check gives every job a length");
            work.check_length().map_err(|message| Error::at(key("iterations"), message))?;
            let named_gpus = place::named_gpus(job, cluster.hosts(), key)?;
            let known = constraints.queues;
            let qos = job.qos.as_ref();
            let qos =
                qos.map(|name| queues::find(("QOS", "qos"), name, known.qos_names(), key("qos")));
            let reservation = job.reservation.as_ref().map(|name| {
                let names = known.reservation_names();
                queues::find(("reservation", "reservations"), name, names, key("reservation"))
            });
            let gpu_types = job.gpu.as_ref().map_or(&[][..], Names::as_slice);
            self.jobs.push(Job {
                recorded_on: cluster.speedups.type_of(gpu_types),
                name: job.name.clone().unwrap_or_else(|| format!("job-{}", position + 1)),
                submit: job.submit,
                gpus,
                cpus: job.cpus,
                memory: job.memory.unwrap_or_default(),
                estimate: job.estimate,
                organisation: job.organisation.as_deref().map(Box::from),
                user: job.user.as_deref().map(Box::from),
                priority: job.priority,
                constraint: constraints.of_listed(job, key)?,
                qos: qos.transpose()?.map(QosId::new),
                reservation: reservation.transpose()?.map(ReservationId::new),
                host_count: job.hosts,
                ties: None,
                recorded: None,
                refusal: None,
                place: counts.collect(),
                named_gpus,
                gpu_memory: None,
                work,
            });
        }
        Ok(())
    }

    /// Each job's own random key. It follows the job's name, so other jobs do not disturb it.
    pub fn keys(&self, seed: Key) -> Vec<Key> {
        let (mut seen, of_jobs) =
            (HashMap::<&str, u64>::with_capacity(self.jobs.len()), seed.named("job"));
        let keys = self.jobs.iter().map(|job| {
            let namesakes = seen.entry(&job.name).or_default();
            *namesakes += 1;
            of_jobs.named(&job.name).numbered(*namesakes)
        });
        keys.collect()
    }
}
