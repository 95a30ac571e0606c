# For tools that expect make. Run ./configure first.
.POSIX:
.PHONY: all check install uninstall clean

# Root often has no Cargo.
XTASK = $${CARGO_TARGET_DIR:-target}/debug/xtask

all:
	cargo xtask build --locked

check:
	cargo xtask examples --run

install:
	DESTDIR="$(DESTDIR)" "$(XTASK)" install --no-build

uninstall:
	DESTDIR="$(DESTDIR)" "$(XTASK)" uninstall

clean:
	rm -rf target
