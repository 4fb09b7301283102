# Each target installs the Debian packages that it lacks. PRESET=dev builds without optimisation, in build-dev.
PRESET ?= release
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))
JOBS ?= $(shell nproc)
VENV := $(BUILD)/venv
DOTNET := HYB_BUILD=$(BUILD) tools/dotnet.sh
SOLUTION := tests/dotnet/Hyb.slnx

.PHONY: build install demo test bench lint sanitize fuzz package clean configure everything
.PHONY: deb wheel dotnet bench-dotnet check-image check-deb check-chart

build: configure
	cmake --build $(BUILD) -j $(JOBS) --target hybd hybctl hybcc hyb-worker hyb_client_shared

PREFIX ?= /usr/local
install: build
	cmake --install $(BUILD) --prefix $(PREFIX)

demo: build
	cmake --build $(BUILD) -j $(JOBS) --target hyb-demo
	$(BUILD)/bin/hyb-demo shaders/examples
	$(BUILD)/bin/hybcc -O2 client/demo/program.cu -o $(BUILD)/program
	$(BUILD)/program

test: everything $(VENV)/client dotnet
	$(DOTNET) build $(SOLUTION) --configuration Release --verbosity quiet --disable-build-servers
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	HYB_BUILD=$(BUILD) $(VENV)/bin/pytest --quiet

# BENCH takes the arguments of tests/bench/compare.py. PoCL is the OpenCL runtime unless OCL_ICD_VENDORS names another.
BENCH ?= cpu opencl
bench: build $(VENV)/client
	@tools/install-packages.sh ocl-icd-libopencl1 $(if $(OCL_ICD_VENDORS),,pocl-opencl-icd)
	$(VENV)/bin/python tests/bench/compare.py --programs $(BUILD)/bin $(BENCH)
	cmake --build $(BUILD) -j $(JOBS) --target hyb-service-bench hyb-load
	PATH=$(abspath $(VENV))/bin:$$PATH $(BUILD)/bin/hyb-service-bench

# PARTS takes the arguments of tests/bench/dotnet/Program.cs, and HYB_DEVICE names the device.
bench-dotnet: build
	PATH=$(abspath $(BUILD))/bin:$$PATH $(DOTNET) run --project tests/bench/dotnet --configuration Release --disable-build-servers -- $(PARTS)

lint: everything $(VENV)/installed
	tools/lint.py --build $(BUILD)
	$(VENV)/bin/ruff check --quiet .
	$(VENV)/bin/ruff format --quiet --diff .
	$(VENV)/bin/mypy --cache-dir $(BUILD)/mypy
	$(DOTNET) format whitespace --folder --include client/dotnet/ tests/dotnet/ tests/bench/dotnet/ --exclude $(BUILD)/ --verify-no-changes
	$(DOTNET) build $(SOLUTION) -property:HybLint=true --verbosity quiet --disable-build-servers

sanitize: sanitize-asan sanitize-tsan
sanitize-%: build
	@tools/install-packages.sh libclang-rt-19-dev
	cmake --preset $*
	cmake --build build-$* -j $(JOBS) --target hybctl hyb-server-tests hyb-client-tests
	tools/sanitized.sh ctest --test-dir build-$* -j $(JOBS) --output-on-failure -R '^(server|client)$$'

FUZZ_SECONDS ?= 600
fuzz: configure
	@tools/install-packages.sh libclang-rt-19-dev
	cmake --preset asan
	cmake --build build-asan -j $(JOBS) --target hyb-fuzz-commands hyb-fuzz-workers hyb-fuzz-ring hyb-fuzz-spirv hyb-fuzz-cil
	tools/sanitized.sh tests/fuzz/run.sh build-asan $(FUZZ_SECONDS)

package: build
	tools/package.sh $(BUILD)

wheel: build $(VENV)/installed
	HYB_UNPACKED=1 tools/package.sh $(BUILD)
	HYB_PROGRAMS=$$(echo $(abspath $(BUILD))/package/hyb-*) $(VENV)/bin/pip wheel --quiet --disable-pip-version-check \
	  --no-build-isolation --no-deps --wheel-dir $(BUILD)/wheel .
	du -h $(BUILD)/wheel/hyb-*-linux_*.whl

dotnet: build
	tools/nuget.sh $(BUILD)

deb: build
	@tools/install-packages.sh debhelper
	deploy/debian/build.sh $(BUILD)

# The first two need root. docs/deploy.md says what each checks.
check-image: build
	@tools/install-packages.sh buildah jq mmdebstrap
	deploy/check/image.sh $(BUILD)

check-deb: deb
	@tools/install-packages.sh mmdebstrap
	deploy/check/deb.sh $(BUILD)

check-chart: build
	@tools/install-packages.sh curl jq
	deploy/check/chart.sh $(BUILD)

clean:
	rm -rf $(BUILD)

everything: configure
	cmake --build $(BUILD) -j $(JOBS)

configure:
	@tools/install-packages.sh
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)

$(VENV)/installed: tools/requirements.txt | configure
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(VENV)/client: $(VENV)/installed pyproject.toml $(wildcard proto/hyb/v1/*.proto)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps --editable .
	touch $@
