# shellcheck shell=sh
if [ "$1" -eq 0 ] && command -v systemctl >/dev/null; then
    [ ! -d /run/systemd/system ] || systemctl stop clrpcd.service || :
    systemctl --no-reload --quiet disable clrpcd.service || :
fi
