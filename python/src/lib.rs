//! The native half of the Python package. `trainyard/__init__.py` is its only caller.

mod input;
mod policy;

use input::Input;
use policy::{Raised, View, from_python};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use trainyard::Simulation;
use trainyard::policy::Policies;
use trainyard::unstable::{Figure, Trim, gather, guest, measure};

pyo3::create_exception!(
    trainyard,
    Error,
    PyValueError,
    "A scenario, a file or a decision was refused."
);

fn refusal(error: impl ToString) -> PyErr {
    Error::new_err(error.to_string())
}

/// A simulation, and whatever its Python policy has raised.
struct Running {
    simulation: Simulation,
    raised: Raised,
}

impl Running {
    fn new(input: &Input, policy: Option<Py<PyAny>>, mut policies: Policies) -> PyResult<Self> {
        let raised = Raised::default();
        if let Some(policy) = policy {
            let (name, hosted) =
                Python::attach(|py| policy::hosted(policy.bind(py), raised.clone()))?;
            policies = policies.using(&name, hosted);
        }
        Ok(Self {
            simulation: Simulation::with_policies(&input.0, &policies).map_err(refusal)?,
            raised,
        })
    }

    /// Runs to the next decision or to the end, and hears Ctrl-C between slices.
    fn advance(&mut self) -> PyResult<()> {
        while self.simulation.advance() && !self.simulation.is_deciding() {
            Python::attach(|py| py.check_signals())?;
        }
        let Some(error) = self.simulation.error().map(refusal) else { return Ok(()) };
        Python::attach(|py| match self.raised.take() {
            Some(exit) if !exit.is_instance_of::<PyException>(py) => Err(exit),
            cause => {
                error.set_cause(py, cause);
                Err(error)
            }
        })
    }

    fn finished(input: &Input, policy: Option<Py<PyAny>>) -> PyResult<Self> {
        let mut running = Self::new(input, policy, Policies::new())?;
        running.advance().map(|()| running)
    }

    fn report(&mut self) -> PyResult<String> {
        serde_json::to_string(&gather(&mut self.simulation).report).map_err(refusal)
    }
}

/// The report, as JSON. Other threads run meanwhile.
#[pyfunction]
fn run(py: Python<'_>, input: &Input, policy: Option<Py<PyAny>>) -> PyResult<String> {
    py.detach(|| Running::finished(input, policy)?.report())
}

/// The seed, the fidelity, the figures by name, and the warnings.
type Figures = (u64, String, Vec<(&'static str, Option<f64>)>, Vec<String>);

#[pyfunction]
fn figures(py: Python<'_>, input: &Input, policy: Option<Py<PyAny>>) -> PyResult<Figures> {
    py.detach(|| {
        let Running { mut simulation, .. } = Running::finished(input, policy)?;
        let measured = measure(&gather(&mut simulation), Trim::default());
        let figures = Figure::ALL.map(|figure| (figure.key(), measured.get(figure)));
        Ok((measured.seed, measured.fidelity, figures.into(), measured.warnings))
    })
}

/// A run that stops at each decision. The views that it hands out read from it until it goes on.
#[pyclass(unsendable)]
struct Stepper(Running);

#[pymethods]
impl Stepper {
    #[new]
    fn new(input: &Input, policy: Option<Py<PyAny>>) -> PyResult<Self> {
        Running::new(input, policy, Policies::new().stepping()).map(Self)
    }

    /// The cluster at the next decision, or `None` at the end.
    fn advance(this: Bound<'_, Self>) -> PyResult<Option<View>> {
        let mut stepper = this.try_borrow_mut()?;
        stepper.0.advance()?;
        let cluster = View::new(guest::View::Cluster, Some(this.clone().unbind()));
        Ok(stepper.0.simulation.is_deciding().then_some(cluster))
    }

    fn act(this: Bound<'_, Self>, actions: &Bound<'_, PyAny>) -> PyResult<()> {
        let actions = guest::actions(&from_python(actions, guest::Value::DEEPEST));
        let actions = actions.map_err(|why| refusal(format!("the decision failed: {why}.")))?;
        this.try_borrow_mut()?.0.simulation.act(&actions).map_err(refusal)
    }

    fn report(&mut self) -> PyResult<String> {
        self.0.report()
    }
}

#[pymodule]
mod _engine {
    #[pymodule_export]
    use super::{Error, Input, Stepper, View, figures, run};
}
