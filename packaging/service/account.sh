# shellcheck shell=sh
if ! getent passwd _clrpcd >/dev/null; then
    useradd --system --user-group --home-dir /var/cache/clrpcd --no-create-home \
        --shell /usr/sbin/nologin --comment "CLRPC server" _clrpcd
fi
for group in video render; do
    if getent group "$group" >/dev/null; then
        usermod --append --groups "$group" _clrpcd
    fi
done
