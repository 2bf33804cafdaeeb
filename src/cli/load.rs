//! From files, links and flags to a simulation.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use trainyard::unstable::{
    Draft, SCRIPT_KEY, Shared, change, data_file, decode, import, is_model_config, is_scenario,
    locate, migrate, model_configs, use_model_config, use_script,
};
use trainyard::{Error, Input, Simulation, Trace};

use crate::failure::BadInput;
use crate::print::note;

#[derive(Clone, clap::Args)]
pub struct Source {
    /// A TOML or JSON scenario, a .trainyard file, a link, or a file of jobs
    scenario: String,
    /// A file of jobs, in place of the scenario's own trace
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// A CSV file for federated jobs to learn from, in place of the one that they name
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Your own policy, in Rhai. It makes every decision that it has a function for
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Replaces the cluster with a preset, before any --set
    #[arg(long, value_name = "NAME")]
    hardware: Option<String>,
    /// Changes one setting, such as policy.placement=pack or jobs.0.gpus=4
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_and_value)]
    settings: Vec<(String, String)>,
}

pub fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty())
        .ok_or("write KEY=VALUE, such as policy.placement=pack")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

impl Source {
    /// The input, with its settings changed and its files read, and its simulation.
    pub fn load(&self) -> Result<(Input, Simulation), BadInput> {
        let (shared, folder) = self.open()?;
        self.prepare(shared.input, folder)
    }

    /// The same input, with whatever else its link or file holds.
    pub fn load_shared(&self) -> Result<Shared, BadInput> {
        let (shared, folder) = self.open()?;
        Ok(Shared { input: self.prepare(shared.input, folder)?.0, ..shared })
    }

    /// The same, though its scenario may not run as it stands.
    pub fn load_unchecked(&self) -> Result<Shared, BadInput> {
        let (shared, folder) = self.open()?;
        Ok(Shared { input: self.assemble(shared.input, folder)?, ..shared })
    }

    /// The same flags, for another scenario.
    pub fn with_scenario(&self, scenario: &str) -> Self {
        Self { scenario: scenario.to_owned(), ..self.clone() }
    }

    /// A file's name, without its folder and its extension.
    pub fn short_name(&self) -> Option<&str> {
        if self.is_link() { None } else { Path::new(&self.scenario).file_stem()?.to_str() }
    }

    /// Assembles the input, and sets its run up.
    pub fn prepare(
        &self,
        input: Input,
        folder: Option<&Path>,
    ) -> Result<(Input, Simulation), BadInput> {
        let as_written = input.scenario.clone();
        let input = self.assemble(input, folder)?;
        let simulation = Simulation::new(&input).map_err(|error| match error.trace {
            Some(_) => BadInput::in_file(&error, &input),
            None => self.explain(error, &as_written),
        })?;
        Ok((input, simulation))
    }

    /// Applies the flags, and reads the files that the scenario names from `folder`.
    pub fn assemble(&self, mut input: Input, folder: Option<&Path>) -> Result<Input, BadInput> {
        let as_written = input.scenario.clone();
        let explain = |error| self.explain(error, &as_written);
        let mut draft = Draft::read(&as_written).map_err(explain)?;
        if let Some(name) = &self.hardware {
            draft
                .use_hardware(name)
                .map_err(|error| BadInput::new(format!("--hardware: {error}")))?;
        }
        if let Some(path) = &self.script {
            // A comment ends only at a line feed.
            let script = read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
            if script.trim().is_empty() {
                return Err(BadInput::new(format!("--script: {} is empty.", path.display())));
            }
            use_script(&mut draft, &script).map_err(explain)?;
        }
        self.settings
            .iter()
            .try_for_each(|(key, value)| change(&mut draft, key, value))
            .map_err(explain)?;
        let beside_scenario = |name: Option<String>| Some(folder?.join(name?));
        let configs = model_configs(&draft);
        for (name, file) in &configs {
            if let Some(path) = beside_scenario(Some(file.clone())) {
                use_model_config(&mut draft, name, &read_text(&path)?).map_err(explain)?;
            }
        }
        // A text that cannot be migrated has a fault, which the simulation will name.
        let was_migrated = migrate(&mut draft).unwrap_or(false);
        if was_migrated
            || self.hardware.is_some()
            || self.script.is_some()
            || !self.settings.is_empty()
            || !configs.is_empty()
        {
            input.scenario = draft.to_string();
        }
        if let Some(path) = self.trace.clone().or(beside_scenario(draft.get("workload.trace"))) {
            input.trace = Some(read_file(&path)?);
        }
        let named_data = data_file(&draft);
        if self.data.is_some() && named_data.is_none() {
            let fix =
                "no job learns from a file. Name one, as in --set jobs.0.federated.data=rows.csv";
            return Err(BadInput::new(format!("--data: {fix}")));
        }
        if let Some(path) = self.data.clone().or(beside_scenario(named_data)) {
            input.data = Some(read_file(&path)?);
        }
        Ok(input)
    }

    /// The same as for a scenario's own faults, of a mistake that a policy made while `input` ran.
    pub fn explain_run(&self, error: Error, input: &Input) -> BadInput {
        let is_file = !self.is_link() && self.scenario.ends_with(".toml");
        let as_written = is_file.then(|| read_text(Path::new(&self.scenario)).ok()).flatten();
        self.explain(error, as_written.as_ref().unwrap_or(&input.scenario))
    }

    fn is_link(&self) -> bool {
        !Path::new(&self.scenario).exists()
            && (self.scenario.contains('#') || self.scenario.contains("://"))
    }

    /// The input, and the folder that its other files are named from. A shared run may name no file.
    fn open(&self) -> Result<(Shared, Option<&Path>), BadInput> {
        let path = Path::new(&self.scenario);
        let shared = if self.is_link() {
            Shared::from_link(&self.scenario)
        } else if path.extension().is_some_and(|extension| extension == "trainyard") {
            Shared::from_bytes(&fs::read(path).map_err(|error| unreadable(path, &error))?)
        } else {
            let file = read_file(path)?;
            let scenario = match is_scenario(&file.name, &file.text) {
                true if is_model_config(&file.text) => return Err(not_a_scenario(path)),
                true => whole(path, file.text)?,
                false => scenario_for(path, file)?,
            };
            return Ok((Shared::new(Input::new(scenario), Default::default()), path.parent()));
        };
        let shared = shared.map_err(|error| BadInput::new(error.to_string()))?;
        if let Some(text) = shared.version_note() {
            note(&text);
        }
        Ok((shared, None))
    }

    /// Puts an error in terms of what the user wrote, which `--set` may have changed since.
    fn explain(&self, mut error: Error, as_written: &str) -> BadInput {
        if let Some(path) = &self.script
            && error.key.as_deref() == Some(SCRIPT_KEY)
        {
            [error.line, error.column] =
                error.in_script.take().map_or([None; 2], |it| it.map(|it| Some(it as usize)));
            error.key = None;
            let script = read_text(path).unwrap_or_default();
            return BadInput::new(format!("{}: {error}", path.display())).showing(&error, &script);
        }
        let mut origin =
            if self.is_link() { "the link's scenario" } else { &self.scenario }.to_owned();
        if let Some(key) = &error.key {
            let within =
                |outer: &str, inner: &str| format!("{inner}.").starts_with(&format!("{outer}."));
            let flag = self.settings.iter().rfind(|(set, _)| within(set, key) || within(key, set));
            (error.line, error.column) = (None, None);
            match flag {
                Some((key, value)) => origin = format!("--set {key}={value}"),
                None => error = locate(error, as_written),
            }
        }
        BadInput::new(format!("{origin}: {error}")).showing(&error, as_written)
    }
}

/// The scenario with the trace at `path`, if there is one. The path is absolute, so that the scenario
/// can be saved anywhere.
pub fn naming_trace(scenario: &str, path: Option<&Path>) -> Result<String, Error> {
    let mut draft = Draft::read(scenario)?;
    if let Some(path) = path {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        draft.set("workload.trace", &path.to_string_lossy())?;
    }
    Ok(draft.to_string())
}

fn not_a_scenario(model_config: &Path) -> BadInput {
    let path = model_config.display();
    BadInput::new(format!(
        "{path}: this is a Hugging Face model, and not a scenario. Name it in one, as `transformers.mine.config`, and give a job `model = \"mine\"`."
    ))
}

/// A scenario for a file of jobs that was given in place of one.
fn scenario_for(path: &Path, file: Trace) -> Result<String, BadInput> {
    let files = [file];
    let imported = import(&files, "").map_err(|error| BadInput::among(&error, &files))?;
    if imported.trace.is_none() {
        let fix = "this is Slurm's configuration. Make a scenario of it and a dump, with `trainyard inspect FILE... --format scenario`.";
        return Err(BadInput::new(format!("{}: {fix}", path.display())));
    }
    let cluster = imported.cluster.unwrap_or_default();
    note(&format!(
        "{} is replayed on {cluster}. `trainyard inspect --format scenario` prints that scenario.",
        files[0].name
    ));
    for text in &imported.notes {
        note(text);
    }
    let named = imported.scenario.and_then(|text| {
        let mut draft = Draft::read(&text)?;
        draft.set("name", &files[0].name)?;
        draft.set("workload.trace", &files[0].name)?;
        Ok(draft.to_string())
    });
    named.map_err(|error| BadInput::among(&error, &files))
}

/// A file of jobs or of rows, which may have any bytes in the cells that nothing reads.
pub fn read_file(path: &Path) -> Result<Trace, BadInput> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let bytes = fs::read(path).map_err(|error| unreadable(path, &error))?;
    let text = decode(&name, &bytes).map_err(|error| BadInput::new(error.to_string()))?;
    Ok(Trace::new(name, text))
}

/// A file of settings, of which every letter counts.
pub fn read_text(path: &Path) -> Result<String, BadInput> {
    whole(path, read_file(path)?.text)
}

fn whole(path: &Path, text: String) -> Result<String, BadInput> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        let fix = "is not UTF-8 text. Save it again with the encoding UTF-8.";
        return Err(BadInput::new(format!("{} {fix}", path.display())));
    }
    Ok(text)
}

fn unreadable(path: &Path, error: &io::Error) -> BadInput {
    BadInput::new(format!("cannot read {}: {error}", path.display()))
}
