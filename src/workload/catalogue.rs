//! Model profiles: ten measured models on three GPU types, and the scenario's own.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::cluster::GpuType;
use crate::error::{Error, Result, unknown_name};
use crate::registry::{Registered, Registry};
use crate::scenario::{self, Layer};
use crate::sort::gather;
use crate::units::{Elements, Time};

/// In the order of the columns of `catalogue.txt`.
pub(crate) const GPU_TYPES: Registry<GpuType> = Registry {
    key: "cluster.gpu",
    noun: "GPU type",
    entries: &[
        Registered::new("v100", "NVIDIA V100.", GpuType(0)),
        Registered::new("a100", "NVIDIA A100, at its own batch size.", GpuType(1)),
        Registered::new("a100-v100-batch", "NVIDIA A100, at the V100's batch size.", GpuType(2)),
    ],
};

const GPU_TYPE_COUNT: usize = GPU_TYPES.entries.len();

/// The GPU type whose compute times the type `name` has. The setting `key` names it.
pub(crate) fn gpu_type(
    name: &str,
    key: &str,
    own: &BTreeMap<String, scenario::GpuType>,
) -> Result<GpuType> {
    if let Some(given) = own.get(name) {
        return gpu_type(&given.like, &format!("gpu_types.{name}.like"), &BTreeMap::new());
    }
    GPU_TYPES.find(name).copied().map_err(|_| {
        let built_in = GPU_TYPES.entries.iter().map(|entry| entry.choice.name);
        let known = built_in.chain(own.keys().map(String::as_str));
        Error::at(key, unknown_name(GPU_TYPES.noun, name, known))
    })
}

/// A model, by its position in the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ModelId(usize);

#[derive(Debug)]
pub(crate) struct Model {
    pub id: ModelId,
    pub name: String,
    by_gpu: [Vec<Layer>; GPU_TYPE_COUNT],
}

impl Model {
    pub fn layers(&self, gpu: GpuType) -> &[Layer] {
        &self.by_gpu[gpu.0]
    }

    /// The size of each layer's gradient, which is the same on every GPU.
    pub fn tensors(&self) -> impl ExactSizeIterator<Item = Elements> + '_ {
        self.by_gpu[0].iter().map(|layer| layer.parameters)
    }

    pub fn parameters(&self) -> u64 {
        self.tensors().map(|size| size.0).sum()
    }

    /// The mean forward and backward time of one iteration.
    pub fn compute(&self, gpu: GpuType) -> Time {
        self.layers(gpu).iter().map(|layer| layer.forward + layer.backward).sum()
    }

    /// An upper bound on one iteration without a network.
    pub(super) fn slowest_iteration(&self) -> Time {
        let steps = |layer: &Layer| layer.forward + layer.backward + layer.update;
        self.by_gpu.iter().map(|layers| layers.iter().map(steps).sum()).max().unwrap_or_default()
    }
}

pub(crate) struct Catalogue(BTreeMap<String, Arc<Model>>);

impl Catalogue {
    /// The built-in models and `custom`, which replace any of the same name.
    pub fn with(custom: &BTreeMap<String, scenario::Model>) -> Self {
        let mut profiles = built_in();
        for (name, model) in custom {
            profiles.insert(name, std::array::from_fn(|_| model.layers.clone()));
        }
        let models = profiles.into_iter().enumerate().map(|(position, (name, by_gpu))| {
            (
                name.to_owned(),
                Arc::new(Model { id: ModelId(position), name: name.to_owned(), by_gpu }),
            )
        });
        Self(gather(models))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Model>> {
        self.0.get(name)
    }

    /// The model that the setting `key` names.
    pub fn require(&self, name: &str, key: String) -> Result<Arc<Model>> {
        self.get(name)
            .cloned()
            .ok_or_else(|| Error::at(key, unknown_name("model", name, self.names())))
    }
}

fn built_in<'a>() -> BTreeMap<&'a str, [Vec<Layer>; GPU_TYPE_COUNT]> {
    let mut models: BTreeMap<_, [Vec<Layer>; GPU_TYPE_COUNT]> = BTreeMap::new();
    for row in include_str!("catalogue.txt").lines().filter(|row| !row.starts_with('#')) {
        let mut cells = row.split(' ');
        let by_gpu = models.entry(cells.next().unwrap_or_default()).or_default();
        let mut number = || -> u64 {
            cells.next().and_then(|cell| cell.parse().ok()).expect("each row has all its figures")
        };
        let parameters = Elements(number());
        for layers in by_gpu {
            let [forward, backward, update] =
                std::array::from_fn(|_| Time::from_picos(number().into()));
            layers.push(Layer { parameters, forward, backward, update });
        }
    }
    models
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_those_that_torchvision_publishes() {
        let catalogue = Catalogue::with(&BTreeMap::new());
        assert_eq!(catalogue.names().count(), 10);
        for (name, due) in
            [("alexnet", 61_100_840), ("resnet50", 25_557_032), ("vgg16", 138_357_544)]
        {
            assert_eq!(catalogue.get(name).unwrap().parameters(), due, "{name}");
        }
    }
}
