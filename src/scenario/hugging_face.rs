//! Reads a Hugging Face `config.json` as a transformer's shape.

use serde_json::Value;

use super::Draft;
use crate::base::error::{Error, Result, excerpt};
use crate::base::text::without_byte_order_mark;

/// The `model_type`s whose every layer is attention and then a feed-forward block or experts, each with
/// whether that block is gated and whether the output layer is usually tied.
const ARCHITECTURES: [(&str, bool, bool); 21] = [
    ("llama", true, false),
    ("mistral", true, false),
    ("mixtral", true, false),
    ("qwen2", true, false),
    ("qwen2_moe", true, false),
    ("qwen3", true, false),
    ("qwen3_moe", true, false),
    ("deepseek_v2", true, false),
    ("deepseek_v3", true, false),
    ("kimi_k2", true, false),
    ("glm4_moe", true, false),
    ("gpt_oss", true, false),
    ("gemma", true, true),
    ("gemma2", true, true),
    ("granite", true, false),
    ("olmo2", true, false),
    ("olmoe", true, false),
    ("phi3", true, false),
    ("nemotron", false, false),
    ("gpt_neox", false, false),
    ("gpt2", false, true),
];

/// Each of a shape's counts, with the names that configurations give it. The first four are needed.
const COUNTS: [(&str, &[&str]); 16] = [
    ("layers", &["num_hidden_layers", "n_layer"]),
    ("hidden", &["hidden_size", "n_embd"]),
    ("heads", &["num_attention_heads", "n_head"]),
    ("vocabulary", &["vocab_size"]),
    ("kv_heads", &["num_key_value_heads"]),
    ("head_dim", &["qk_nope_head_dim", "head_dim"]),
    ("feed_forward", &["intermediate_size", "n_inner"]),
    ("experts", &["n_routed_experts", "num_local_experts", "num_experts"]),
    ("experts_per_token", &["num_experts_per_tok", "experts_per_token"]),
    ("expert_feed_forward", &["moe_intermediate_size"]),
    ("shared_experts", &["n_shared_experts"]),
    ("dense_layers", &["first_k_dense_replace"]),
    ("mtp_layers", &["num_nextn_predict_layers"]),
    ("latent.kv_rank", &["kv_lora_rank"]),
    ("latent.q_rank", &["q_lora_rank"]),
    ("latent.rope_dim", &["qk_rope_head_dim"]),
];

/// A configuration gives the longest sequence that the model can take. Most training uses no more than this.
const USUAL_SEQUENCE: u64 = 8_192;

/// Whether `text` is a model's configuration, and so no scenario.
pub fn is_model_config(text: &str) -> bool {
    let config: Value = serde_json::from_str(without_byte_order_mark(text)).unwrap_or_default();
    ["model_type", "architectures", "hidden_size"].iter().any(|key| config.get(key).is_some())
}

/// The transformers that name a `config`, each with its file.
pub fn model_configs(draft: &Draft) -> Vec<(String, String)> {
    let file =
        |name: String| Some((name.clone(), draft.get(&format!("transformers.{name}.config"))?));
    draft.keys("transformers").into_iter().filter_map(file).collect()
}

/// Writes the shape in `config` into the transformer `name`, in place of its `config` key. What the
/// scenario states stays.
pub fn use_model_config(draft: &mut Draft, name: &str, config: &str) -> Result<()> {
    let key = |key: &str| format!("transformers.{name}.{key}");
    let stated = draft.keys(&format!("transformers.{name}"));
    for (name, value) in
        settings(config, &stated).map_err(|cause| Error::at(key("config"), cause))?
    {
        if draft.get(&key(name)).is_none() {
            draft.set(&key(name), &value)?;
        }
    }
    draft.remove(&key("config"))
}

/// `stated` has the keys that the file need not give.
fn settings(text: &str, stated: &[String]) -> Result<Vec<(&'static str, String)>, String> {
    let config: Value = serde_json::from_str(without_byte_order_mark(text))
        .map_err(|error| format!("the file is not valid JSON: {error}."))?;
    // A model with images has its language model in a table of its own.
    let config = config.get("text_config").unwrap_or(&config);
    let count = |names: &[&str]| {
        let stated = names.iter().find(|name| !config[**name].is_null());
        let whole = |name: &&str| {
            config[*name].as_u64().ok_or(format!("the file's `{name}` is not a whole number."))
        };
        stated.map(whole).transpose()
    };
    let kind = config["model_type"].as_str().unwrap_or_default();
    let missing = COUNTS[..4]
        .iter()
        .filter(|(key, names)| count(names) == Ok(None) && !stated.iter().any(|it| it == key));
    let missing: Vec<String> = missing.map(|(_, names)| format!("`{}`", names[0])).collect();
    let lacks = (!missing.is_empty()).then(|| format!("The file lacks {}. ", missing.join(", ")));
    let fix = format!(
        "{}State the shape's keys in place of `config`.",
        lacks.as_deref().unwrap_or_default()
    );
    let Some(&(_, is_gated, is_tied)) = ARCHITECTURES.iter().find(|(known, ..)| *known == kind)
    else {
        let known = ARCHITECTURES.map(|(name, ..)| name).join(", ");
        return Err(format!(
            "Trainyard has no model of the layers of `model_type` `{}`. It knows {known}. {fix}",
            excerpt(kind)
        ));
    };
    if lacks.is_some() {
        return Err(format!("the shape is incomplete. {fix}"));
    }
    if ["moe_layer_freq", "decoder_sparse_step"].iter().any(|key| config[key].as_u64() > Some(1)) {
        return Err(format!("Trainyard has no model of experts on only every few layers. {fix}"));
    }

    let mut counts = Vec::new();
    for (key, names) in COUNTS {
        counts.extend(count(names)?.map(|count| (key, count)));
    }
    if count(&["kv_lora_rank"])?.is_some() && count(&["q_lora_rank"])?.is_none() {
        counts.push(("latent.q_rank", 0));
    }
    if let (Some(shared), Some(each)) =
        (count(&["shared_expert_intermediate_size"])?, count(&["moe_intermediate_size"])?)
    {
        counts.push(("shared_experts", shared / each.max(1)));
    }
    // Other architectures have a window on all layers or on none, and it is as long as their sequences.
    if ["gpt_oss", "gemma2"].contains(&kind) {
        counts.extend(count(&["sliding_window"])?.map(|window| ("sliding_window", window)));
    }
    let longest = count(&["max_position_embeddings", "n_positions"])?;
    counts.push(("sequence", longest.unwrap_or(USUAL_SEQUENCE).min(USUAL_SEQUENCE)));
    let flags =
        [("gated", is_gated), ("tied", config["tie_word_embeddings"].as_bool().unwrap_or(is_tied))];
    let counts = counts.into_iter().map(|(key, count)| (key, count.to_string()));
    Ok(counts.chain(flags.map(|(key, flag)| (key, flag.to_string()))).collect())
}
