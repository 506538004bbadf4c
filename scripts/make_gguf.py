"""Downloads a tiny chat model and writes it in the format that llama-server reads: make_gguf.py OUTPUT."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy the bfloat16 in which the weights are stored)
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"


def describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for special in tokenizer["added_tokens"]:
        kinds[special["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def pair_rotary_rows(weight: NDArray[Any], head_size: int) -> NDArray[Any]:
    """The checkpoint rotates row i of a head with row i + half. llama.cpp rotates neighbours."""
    half = head_size // 2
    order = [
        head + row + shift for head in range(0, len(weight), head_size) for row in range(half) for shift in (0, half)
    ]
    return weight[order]


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for source, weight in weights.items():
        name = f"{names[source.removesuffix('.weight')]}.weight"
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            weight = pair_rotary_rows(weight, head_size)
        writer.add_tensor(name, weight.astype(np.float32 if weight.ndim == 1 else np.float16))


def main(output: str) -> None:
    with tempfile.TemporaryDirectory() as downloads:

        def download(name: str) -> Path:
            return Path(hf_hub_download(MODEL, name, revision=REVISION, cache_dir=downloads))

        config = json.loads(download("config.json").read_bytes())
        writer = gguf.GGUFWriter(output, "llama")
        describe_network(writer, config)
        describe_tokenizer(writer, config, json.loads(download("tokenizer.json").read_bytes()))
        add_weights(writer, config, load_file(download("model.safetensors")))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
