complete -c clnm -l help -d 'print this help'
complete -c clnm -o h -d 'print this help'
complete -c clnm -l version -d 'print the version'
complete -c clnm -o V -d 'print the version'
