PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install --quiet
# On Linux, PyPI's torch is a CUDA build of several gigabytes. Without a GPU, take PyTorch's CPU build.
CPU_TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# Where the tests find PostgreSQL, Redis and SeaweedFS. Run as root, they need it open to every user.
export ECGDX_TEST_SERVERS ?= $(CURDIR)/.venv/servers

NO_GPU := [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1

.PHONY: serve images servers test test-production lint starter

serve: .venv/.train
	$(BIN)/ecgdx serve $(ARGS)

images: .venv/.images

# One thread each, since the test processes would otherwise spin on each other's cores.
test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadgroup --durations 10 $(ARGS)

test-production: .venv/.dev servers
	OMP_NUM_THREADS=1 $(BIN)/pytest --production tests/service $(ARGS)

servers: $(ECGDX_TEST_SERVERS)/bin/weed

$(ECGDX_TEST_SERVERS)/bin/weed:
	micromamba create --yes --quiet --prefix $(ECGDX_TEST_SERVERS) --channel conda-forge \
		postgresql=18 redis-server=8 seaweedfs=4.18 docker-compose

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make starter DATA=folder
starter: .venv/.train
	$(BIN)/python -m scripts.train_starter $(DATA)

.venv/pyvenv.cfg:
	@command -v $(PYTHON) >/dev/null || { echo "$(PYTHON) was not found. Install it, or give its path as PYTHON=."; exit 1; }
	$(PYTHON) -m venv .venv

# torchvision's CUDA build does not load beside torch's CPU build, so the two are installed as a pair.
.venv/.torch: | .venv/pyvenv.cfg
	@if $(NO_GPU) && [ -n "$(CPU_TORCH_INDEX)" ]; then \
		$(BIN)/pip install --quiet --no-deps --retries 0 --timeout 20 torch torchvision \
			--index-url $(CPU_TORCH_INDEX) 2>/dev/null || \
		echo "PyTorch's CPU builds cannot be reached. Installing PyPI's, which take 5 GB."; \
	fi
	touch $@

.venv/.train: .venv/.torch pyproject.toml
	$(INSTALL) --editable '.[train]'
	touch $@

.venv/.images: .venv/.torch pyproject.toml
	$(INSTALL) --editable '.[images]'
	touch $@ .venv/.train

.venv/.dev: .venv/.torch pyproject.toml
	$(INSTALL) --editable '.[train,images,production,dev]'
	touch $@ .venv/.images .venv/.train
