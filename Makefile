# Short cuts over Meson. `make demo` and `make test` work on a fresh machine.
BUILD ?= build
PREFIX ?= /usr/local
export PATH := $(PATH):$(CURDIR)/.venv/bin

.PHONY: all demo test sanitize lint examples install wheel clean

all:
	@scripts/setup.sh build
	@[ -f $(BUILD)/build.ninja ] || meson setup $(BUILD) --prefix=$(PREFIX) $(MESON_OPTIONS)
	@meson compile -C $(BUILD)

demo: all
	@$(BUILD)/src/cli/gpugap demo

test:
	@scripts/setup.sh test
	@$(MAKE) --no-print-directory all
	@[ -x $(BUILD)/tests/puppet ] || { meson setup --reconfigure $(BUILD) -Dtests=enabled && meson compile -C $(BUILD); }
	@GPUGAP_BUILD=$(BUILD) "$$(scripts/setup.sh python)" -m pytest -q -rs

# GCC 12's leak checker crashes where the collector's thread-local block happens to lie 16 bytes into
# a page (google/sanitizers#1322), unless it leaves __tls_get_addr alone. Leaks are still found.
sanitize:
	@GPUGAP_SANITIZED=1 ASAN_OPTIONS=exitcode=99:intercept_tls_get_addr=0 \
		$(MAKE) --no-print-directory test BUILD=build-sanitize \
		MESON_OPTIONS='-Db_sanitize=address,undefined -Db_lundef=false -Dcuda=disabled -Dwerror=true -Dc_args=-fno-sanitize-recover=all'

lint: all
	@scripts/lint.sh $(BUILD)

examples: all
	scripts/make-examples.sh $(BUILD)/src/cli/gpugap reports/examples

install: all
	meson configure $(BUILD) --prefix=$(PREFIX)
	meson install -C $(BUILD)

wheel:
	@packaging/wheel/build.sh $(MESON_OPTIONS)

clean:
	rm -rf build build-sanitize build-fuzz build-wheel build-aarch64
