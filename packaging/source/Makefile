# For tools that expect make. Run ./configure first.
.POSIX:
.PHONY: all check install uninstall clean

all:
	cargo xtask build --locked

check:
	cargo xtask examples --run

install:
	DESTDIR="$(DESTDIR)" cargo xtask install --no-build

uninstall:
	DESTDIR="$(DESTDIR)" cargo xtask uninstall

clean:
	rm -rf target
