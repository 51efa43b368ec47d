PYTHON ?= python3
BIN := .venv/bin

# Three workers keep two cores busy, since some tests mostly wait for other processes.
PYTEST := $(BIN)/pytest -q -n 3 --dist worksteal

# Tests start many processes, each of which would otherwise compile all the source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: quickstart test test-slow test-terraform test-aws soak lint policies lock bench

quickstart: .venv/ready
	$(BIN)/nodeyard apply examples/quickstart.yaml --sandbox --yes

test: .venv/ready
	$(PYTEST) -m "not slow"

test-slow: .venv/ready
	$(PYTEST) -m slow

# Apart from `test`, as the AWS provider is large.
test-terraform: .venv/ready
	$(BIN)/pytest -q tests/terraform/apply_example.py

# Costs money, in a real account. With no settings it only says how much. See docs/acceptance.md.
test-aws: .venv/ready
	@exec $(BIN)/python -m acceptance --cluster="$$CLUSTER" --region="$$REGION" --role="$$ROLE" \
		--confirm-account="$$CONFIRM_ACCOUNT" --caller-role="$$CALLER_ROLE" --clean-up="$$CLEAN_UP" $(ARGS)

# Simulated schedules on all cores, of which `test` runs the first few. See docs/simulation.md.
SEEDS ?= 0 10000
soak: .venv/ready
	$(BIN)/python -m tests.simulation soak $(SEEDS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The policies that the Terraform example attaches. A test fails when they are out of date.
policies: .venv/ready
	cd terraform/examples/two-clusters && for cluster in demo staging; do \
		$(CURDIR)/$(BIN)/nodeyard iam-policy spec.yaml --cluster $$cluster --operator --doctor -o json \
			> $$cluster.policy.json || exit; \
	done

# Needs uv. Run it after changing a dependency in pyproject.toml.
lock:
	uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/ready: requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# Prints the table of docs/performance.md. Run it on an idle machine.
bench: .venv/ready
	@$(BIN)/python -m bench $(ARGS)
