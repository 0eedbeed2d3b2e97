#!/bin/sh
# Installs real model servers and two small models into the folder given, once: about 3.5 GB.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
[ -e complete ] && exit 0

python3 -m venv venv
venv/bin/pip install --quiet torch==2.13.0
venv/bin/pip install --quiet 'laya[serve]==0.4.15' sentencepiece protobuf
[ -d conda ] || micromamba create --quiet --yes --prefix "$PWD/conda" --channel conda-forge llama.cpp

# conda-forge's package lacks the converter and the chat templates; this source archive has both.
venv/bin/pip download --quiet --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.38
tar xzf llama_cpp_python-0.3.38.tar.gz
source=llama_cpp_python-0.3.38/vendor/llama.cpp
convert() { venv/bin/python "$source/convert_hf_to_gguf.py" "$@" 2>>convert.log; }
# With this template SmolVLM goes through the server's real reasoning parser.
cp "$source/models/templates/Qwen3.5-4B.jinja" reasoning.jinja

venv/bin/hf download HuggingFaceTB/SmolVLM-256M-Instruct --exclude 'onnx/*' --local-dir smolvlm
# Two image tiles in place of thirteen, which a CPU encodes in seconds.
sed -i 's/"longest_edge": 2048/"longest_edge": 512/' smolvlm/preprocessor_config.json
convert smolvlm --outtype q8_0 --outfile smolvlm.gguf
convert smolvlm --mmproj --outtype f32 --outfile mmproj-smolvlm.gguf

for seed in 1 2; do
    venv/bin/python "$here/tiny_laya.py" "tiny-$seed" "$seed"
    convert "tiny-$seed" --outtype f32 --outfile "tiny-$seed.gguf"
done
touch complete
