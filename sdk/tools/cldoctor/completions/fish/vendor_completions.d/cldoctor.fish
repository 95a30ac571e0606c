complete -c cldoctor -l loader -d 'Check this library in place of the system\'s OpenCL loader' -r -F
complete -c cldoctor -l timeout -d 'How long each driver, loader and device may take' -r
complete -c cldoctor -l json -d 'Print the findings as one JSON object'
complete -c cldoctor -s h -l help -d 'Print help'
complete -c cldoctor -s V -l version -d 'Print version'
