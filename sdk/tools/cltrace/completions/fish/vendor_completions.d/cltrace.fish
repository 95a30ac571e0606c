complete -c cltrace -s o -l output -d 'Write the lines or the summary to FILE instead of standard output' -r -F
complete -c cltrace -l timeline -d 'Write calls and device commands to FILE for Perfetto, and no lines without -o' -r -F
complete -c cltrace -s 1 -l opencl -d 'Trace OpenCL calls (the default)'
complete -c cltrace -l no-opencl -d 'Leave OpenCL calls out'
complete -c cltrace -s 2 -l stdcl -d 'Trace STDCL calls too'
complete -c cltrace -l no-stdcl -d 'Leave STDCL calls out (the default)'
complete -c cltrace -s 0 -l cal -d 'No effect, since AMD CAL is obsolete'
complete -c cltrace -l no-cal -d 'No effect'
complete -c cltrace -s t -l timestamps -d 'Show when each call began'
complete -c cltrace -s T -l durations -d 'Show how long each call took'
complete -c cltrace -s p -l ids -d 'Show the process and thread of each call'
complete -c cltrace -s c -l summary -d 'Print only a summary, at the end'
complete -c cltrace -s h -l help -d 'Print help'
complete -c cltrace -s V -l version -d 'Print version'
