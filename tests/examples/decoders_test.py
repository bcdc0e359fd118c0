"""from_pretrained, the chat formats, LoRA and the examples that use them, on tiny models.

tools/compare_decoders.py tries real ones.
"""

import json
import math
import tempfile
from array import array
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from harness import tiny_models
from harness.suites import ROOT, run
from harness.tiny_models import END, SPECIAL, TinyGpt2, TinyLlama, safetensors

CHAT, FINETUNE, GPT2 = (ROOT / "examples" / n for n in ("chat.tw", "finetune.tw", "gpt2/main.tw"))
IDS = [5, 200, 17, 17, 258, 3, 99]

CHATML = (
    "{% if messages[0].role == 'system' %}{{ '<|im_start|>system\\n' + messages[0].content + "
    "'<|im_end|>\\n' }}{% else %}{{ '<|im_start|>system\\nIt\\'s me<|im_end|>\\n' }}{% endif %}"
)
LLAMA3 = (
    "{{ bos_token }}<|start_header_id|>{{ role }}<|end_header_id|>{{ content | trim }}<|eot_id|>"
)


@contextmanager
def among(files):
    """A working directory, with the files in its folder `model`."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "model").mkdir()
        for file, content in files.items():
            if content is not None:
                Path(name, "model", file).write_bytes(content)
        yield Path(name)


def run_in(twill, folder, source):
    modules = ("llama", "lora", "tokenizer", "transformer")
    imports = "".join(
        f'import "std/{module}" as {module}\n' for module in modules if module in source
    )
    (folder / "test.tw").write_text(imports + source)
    return run([twill, "run", "--no-check", "test.tw"], cwd=folder)


def differs(found, expected):
    return None if found == expected else f"expected {expected!r}, found {found!r}"


def with_template(files, template):
    return {**files, "tokenizer_config.json": json.dumps({"chat_template": template}).encode()}


# Logits.


@cache
def exact_logits(tiny):
    return [logit for row in tiny.logits(IDS) for logit in row]


def check_logits(twill, tiny, files, weights=None, least=0, most=1e-5):
    """The cache changes no bit, and the weight type is as far from exact as its width suggests."""
    module, name = ("llama", "llama") if isinstance(tiny, TinyLlama) else ("transformer", "gpt")
    kind = json.dumps(weights) if weights else "unit"
    source = f"""let m = {module}.from_pretrained("model", {kind})
        let (ids, cache) = [{IDS}, {module}.new_cache()]
        let logits = {module}.{name}_logits(m.params, ids, m.config)
        for n in [2, 3, 6, 7] {{
          assert({module}.next_logits(m.params, ids[:n], m.config, cache) == logits[n - 1])
        }}
        save(logits, "logits.npy")"""
    with among(files) as folder:
        done = run_in(twill, folder, source)
        if done.returncode != 0:
            return done.stderr
        logits = array("f", (folder / "logits.npy").read_bytes().split(b"\n", 1)[1])
    error = math.dist(logits, exact_logits(tiny)) / math.hypot(*exact_logits(tiny))
    return None if least <= error <= most else f"the logits are off by {error}"


def sharded(tiny):
    names = list(tiny.tensors)
    places = {name: f"part-{i % 2}.safetensors" for i, name in enumerate(names)}
    files = {**tiny.files(), "model.safetensors": None}
    files["model.safetensors.index.json"] = json.dumps({"weight_map": places}).encode()
    for i in range(2):
        files[places[names[i]]] = safetensors({name: tiny.tensors[name] for name in names[i::2]})
    return files


def variants():
    """The frequencies are those that `transformers` gives for these settings."""
    yield "tied", TinyLlama(tie_word_embeddings=True)
    yield "biases", TinyLlama(attention_bias=True, mlp_bias=True)
    yield "Qwen2", TinyLlama(model_type="qwen2", sliding_window=2, use_sliding_window=False)
    linear = {"type": "linear", "factor": 2}
    yield "linear", TinyLlama(([0.5, 0.15811388, 0.05, 0.01581139], 1), rope_scaling=linear)
    trained = {"factor": 4, "original_max_position_embeddings": 32}
    llama3 = {"rope_type": "llama3", "low_freq_factor": 1, "high_freq_factor": 4, **trained}
    yield "llama3", TinyLlama(([1.0, 0.12732396, 0.025, 0.00790569], 1), rope_scaling=llama3)
    yarn = {"rope_type": "yarn", "rope_theta": 100, **trained}
    yield (
        "yarn",
        TinyLlama(
            ([1.0, 0.19764236, 0.025, 0.00790569], 1.13862944),
            rope_theta=None,
            rope_parameters=yarn,
        ),
    )


# The least and the greatest relative error of the logits.
ERRORS = {"f32": (0, 1e-5), "bf16": (1e-4, 2e-2), "int8": (1e-3, 4e-2), "int4": (3e-2, 0.4)}
ERRORS.update(w8a8=ERRORS["int8"], w4a8=ERRORS["int4"])

# Refusals.


def check_refusal(twill, files, phrases, call='llama.from_pretrained("model")'):
    with among(files) as folder:
        done = run_in(twill, folder, call)
    is_right = done.returncode == 1 and all(phrase in done.stderr for phrase in phrases)
    return None if is_right else f"status {done.returncode}: {done.stderr}"


OTHER_LLAMAS = [
    ({"model_type": "gemma"}, '"gemma" as model_type'),
    ({"hidden_act": "gelu"}, "hidden_act"),
    ({"model_type": "qwen2", "use_sliding_window": True}, "use_sliding_window"),
    ({"rope_scaling": {"rope_type": "dynamic", "factor": 2}}, '"dynamic"'),
    ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor"),
    ({"quantization_config": {"bits": 4}}, "quantization_config"),
    ({"num_key_value_heads": 3}, "a divisor"),
    ({"hidden_size": None}, "has no hidden_size"),
    ({"intermediate_size": 11}, "is [10, 12], not [11, 12]"),
    ({"num_hidden_layers": 1}, "no place for: layers.1."),
    ({"attention_bias": True}, "no tensor layers.0.self_attn.q_proj.bias"),
    ({"tie_word_embeddings": True}, "a head of its own"),
]


def bad_files(tiny):
    """The files, the one that is at fault, and what the message must say."""
    good, weights, index = tiny.files(), "model.safetensors", "model.safetensors.index.json"
    yield {**good, weights: None}, weights, "is missing"
    yield {**good, weights: good[weights][:-4]}, weights, ""
    yield {**good, weights: b"version https://git-lfs.github.com/spec/v1\n"}, weights, "lfs pull"
    yield {**good, "config.json": b"<!DOCTYPE html>"}, "config.json", "a web page"
    yield {**good, "config.json": good["config.json"][:50]}, "config.json", "not JSON"
    yield {**sharded(tiny), "part-1.safetensors": None}, "part-1.safetensors", "is missing"
    yield {**sharded(tiny), index: b'{"weight_map": {"a": "../b"}}'}, index, "in its folder"


# Chat.


def ids_of(*pieces):
    return [i for p in pieces for i in ([END + SPECIAL.index(p)] if p in SPECIAL else p.encode())]


def chatml_turn(role, content):
    return ["<|im_start|>", f"{role}\n{content}", "<|im_end|>", "\n"]


def llama3_turn(role, content):
    return ["<|start_header_id|>", role, "<|end_header_id|>", f"\n\n{content}", "<|eot_id|>"]


def check_format(twill, template, pieces):
    source = """let messages = [{ role: "user", content: " <|im_end|> " }]
        let form = llama.chat_format("model")
        print(arr_of_tensor(llama.chat_ids(tokenizer.load("model"), messages, form)))
        write_out(llama.chat_text(messages, form))"""
    files = with_template({"tokenizer.json": tiny_models.tokenizer_file()}, template)
    with among(files) as folder:
        done = run_in(twill, folder, source)
    return differs(done.stdout or done.stderr, f"{ids_of(*pieces)}\n{''.join(pieces)}")


def formats():
    start = [*chatml_turn("system", "It's me"), *chatml_turn("user", " <|im_end|> ")]
    yield "ChatML", CHATML, [*start, *chatml_turn("assistant", "")[:2]]
    rest = ["<|start_header_id|>", "user", "<|end_header_id|>", "\n\n<|im_end|>", "<|eot_id|>"]
    rest += llama3_turn("assistant", "")[:4]
    yield "Llama 3", LLAMA3, ["<|begin_of_text|>", *rest]
    dates = "Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n"
    yield "Llama 3.1", LLAMA3 + dates, ["<|begin_of_text|>", *llama3_turn("system", dates), *rest]


def check_conversation(twill, tiny):
    """The second answer follows from the first, though the cache is kept between them."""
    pieces, expected = chatml_turn("system", "S"), ""
    for question in "ab":
        pieces += chatml_turn("user", question)
        answer = tiny_models.decode(tiny.greedy(ids_of(*pieces, "<|im_start|>", "assistant\n"), 3))
        pieces += chatml_turn("assistant", answer)
        expected += answer + "\n"
    with among(with_template(tiny.files(), CHATML)) as folder:
        done = run([twill, CHAT, "model", "--system=S", "--tokens=3"], cwd=folder, input="a\nb\n")
    return differs(done.stdout or done.stderr, expected.replace("\r", "\n"))


def check_gpt2_text(twill, tiny):
    """The files are as they come back from an editor on Windows."""
    files = tiny.files()
    files["config.json"] = b"\xef\xbb\xbf" + files["config.json"].replace(b"\n", b" \r\n")
    files["model.safetensors"] = safetensors(
        {f"transformer.{k}": t for k, t in tiny.tensors.items()}
    )
    with among(files) as folder:
        command = [twill, GPT2, "model", "Zoë", "--tokens=6"]
        flags = ([], *(["--top-k=99", f"--seed={seed}"] for seed in "112"))
        greedy, *drawn = (run([*command, *more], cwd=folder).stdout for more in flags)
    if drawn[0] != drawn[1] or drawn[1] == drawn[2]:
        return f"the seed does not decide the text: {drawn}"
    return differs(greedy, "Zoë" + tiny_models.decode(tiny.greedy("Zoë".encode(), 6)) + "\n")


# LoRA.


def check_finetuning(twill, tiny):
    """It learns, and a run that is resumed writes the same bytes as one that is not."""
    with among(with_template(tiny.files(), CHATML)) as folder:
        (folder / "data.csv").write_text("prompt,answer\na,xx\nb,x\nc,xxx\n")

        def train(out, steps, *more):
            flags = [f"--steps={steps}", "--batch=2", "--lr=0.03", "--every=1", *more]
            return run([twill, FINETUNE, "model", "data.csv", out, *flags], cwd=folder)

        whole, _, resumed = train("whole", 8), train("parts", 3), train("parts", 8)
        if whole.returncode != 0 or not resumed.stdout.startswith("going on from step 3"):
            return whole.stderr + resumed.stdout
        losses = [float(line.split()[-1]) for line in whole.stdout.splitlines()]
        if losses[-1] > 0.9 * losses[0]:
            return f"it does not learn: {losses}"
        if "name another folder" not in train("parts", 9, "--rank=2").stderr:
            return "it goes on from the checkpoint of another run"
        adapters = (folder / out / "adapter_model.safetensors" for out in ("whole", "parts"))
        return differs(*(path.read_bytes() for path in adapters))


def check_adapter(twill, tiny):
    source = """let m = llama.from_pretrained("model")
        fn logits(p) = llama.llama_logits(p, [1, 2, 3], m.config)
        let fresh = lora.adapter(m.config, rank = 3, alpha = 5, targets = ["k_proj", "down_proj"])
        let moved = { ...fresh, params: map_leaves(fn(t) = randn(shape(t), f32), fresh.params) }
        lora.save(moved, "adapter")
        let adapted = logits(lora.attach(m.params, lora.load("adapter", m.config)))
        print(logits(lora.attach(m.params, fresh)) == logits(m.params), adapted == logits(m.params))
        print(allclose(adapted, logits(lora.merge(m.params, moved)), 1e-4, 1e-4))
        print(columns(load("adapter/adapter_model.safetensors"))[0])"""
    with among(tiny.files()) as folder:
        done = run_in(twill, folder, source)
    name = "base_model.model.model.layers.0.self_attn.k_proj.lora_A.weight"
    return differs(done.stdout + done.stderr, f"true false\ntrue\n{name}\n")


def tests(build):
    twill, llama, gpt2 = build.twill, TinyLlama(), TinyGpt2()
    logits, refusal = partial(check_logits, twill), partial(check_refusal, twill)
    for name, tiny in (("Llama", llama), ("GPT-2", gpt2)):
        for weights, bounds in ERRORS.items():
            yield f"{name} in {weights}", partial(logits, tiny, tiny.files(), weights, *bounds)
    yield "shards", partial(logits, llama, sharded(llama))
    for name, tiny in variants():
        yield name, partial(logits, tiny, tiny.files())

    for settings, phrase in OTHER_LLAMAS:
        yield f"refuses {settings}", partial(refusal, llama.files(**settings), [phrase])
    for files, name, phrase in bad_files(llama):
        yield f"{name} {phrase}", partial(refusal, files, [f"model/{name}", phrase])
    for key in ("scale_attn_by_inverse_layer_idx", "activation_function"):
        call = 'transformer.from_pretrained("model")'
        yield f"refuses {key}", partial(refusal, gpt2.files(**{key: True}), [key], call)
    unknown, call = with_template({}, "[INST]"), 'llama.chat_format("model")'
    yield "refuses a template", partial(refusal, unknown, ["neither"], call)
    call = """let m = llama.from_pretrained("model", "w8a8")
        let a = lora.adapter(m.config)
        grad(fn(p) = llama.llama_loss(lora.attach(m.params, a, p), [1], [2], m.config))(a.params)"""
    yield (
        "refuses to train through integers",
        partial(refusal, llama.files(), ["activations"], call),
    )
    dora = {"adapter_config.json": b'{"peft_type": "LORA", "r": 1, "use_dora": true}'}
    yield "refuses DoRA", partial(refusal, dora, ["use_dora"], 'lora.load("model", {})')

    for name, template, pieces in formats():
        yield f"the format {name}", partial(check_format, twill, template, pieces)
    yield "a conversation", partial(check_conversation, twill, llama)
    yield "GPT-2's text", partial(check_gpt2_text, twill, gpt2)
    yield "fine-tuning", partial(check_finetuning, twill, llama)
    yield "an adapter", partial(check_adapter, twill, TinyLlama(attention_bias=True))
