complete -c cltop -s d -l delay -d 'The time between updates, from 0.1 to 3600' -r
complete -c cltop -l once -d 'Print the table once, as when standard output is not a terminal'
complete -c cltop -l queues -d 'With --once, print a row for each queue instead of each process'
complete -c cltop -l exact -d 'Show whole numbers, without K, M or G'
complete -c cltop -s h -l help -d 'Print help'
complete -c cltop -s V -l version -d 'Print version'
