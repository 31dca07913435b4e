# Short cuts over Meson. `make demo` and `make test` work on a fresh machine.
BUILD ?= build
PREFIX ?= /usr/local
# Tests often wait for their programs, so there are more workers than CPUs.
WORKERS ?= $(shell echo $$(($$(nproc) < 8 ? 2 * $$(nproc) : 16)))
export PATH := $(PATH):$(CURDIR)/.venv/bin

.PHONY: all demo test release-check sanitize lint examples install wheel clean

all:
	@scripts/setup.sh build
	@[ -f $(BUILD)/build.ninja ] || meson setup $(BUILD) --prefix=$(PREFIX) $(MESON_OPTIONS)
	@meson compile -C $(BUILD)

demo: all
	@$(BUILD)/src/cli/gpugap demo

# No test is near the time limit. It is there so that one that hangs fails, by name and with its stack.
test:
	@scripts/setup.sh test
	@$(MAKE) --no-print-directory all
	@[ -x $(BUILD)/tests/puppet ] || { meson setup --reconfigure $(BUILD) -Dtests=enabled && meson compile -C $(BUILD); }
	@GPUGAP_BUILD=$(BUILD) "$$(scripts/setup.sh python)" -m pytest -q -rs -n $(WORKERS) \
		--timeout=600 -o timeout_func_only=true $(TESTS)

# GCC 12's leak checker crashes where the collector's thread-local block happens to lie 16 bytes into
# a page (google/sanitizers#1322), unless it leaves __tls_get_addr alone. Leaks are still found.
# The tests' own clock is preloaded, and so comes before the sanitizer's library.
sanitize:
	@GPUGAP_SANITIZED=1 ASAN_OPTIONS=exitcode=99:intercept_tls_get_addr=0:verify_asan_link_order=0 \
		$(MAKE) --no-print-directory test BUILD=build-sanitize \
		MESON_OPTIONS='-Db_sanitize=address,undefined -Db_lundef=false -Dcuda=disabled -Dwerror=true -Dc_args=-fno-sanitize-recover=all'

# What is slow and seldom changes. It comes on top of .ci/run, whose tools it uses.
release-check: all
	@scripts/setup.sh release
	scripts/lint.sh $(BUILD) deep
	$(BUILD)/tests/test_gate
	$(BUILD)/tests/test_promises
	tests/fuzz/run.sh -max_total_time=120
	$(MAKE) --no-print-directory wheel MESON_OPTIONS=-Dcuda=disabled
	"$$(scripts/setup.sh python)" -m pytest -q -rs tests/install
	tests/aarch64/run.sh

lint: all
	@scripts/lint.sh $(BUILD)

examples: all
	scripts/make-examples.sh $(BUILD)/src/cli/gpugap reports/examples
	python3 packaging/reference.py $(BUILD)/src/cli/gpugap docs

install: all
	meson configure $(BUILD) --prefix=$(PREFIX)
	meson install -C $(BUILD)

wheel:
	@packaging/wheel/build.sh $(MESON_OPTIONS)

clean:
	rm -rf build build-sanitize build-fuzz build-wheel build-aarch64
