use super::*;
use shuttle::sync::Barrier;
use shuttle::sync::atomic::AtomicU32;

#[test]
fn each_part_of_a_job_is_done_once_and_before_its_command_ends() {
    check(PLENTY_OR_FEW, || {
        let log = Log::default();
        let device_log = log.clone();
        let queue = queue_on(Order::InOrder, move |task| {
            let next = AtomicU32::new(0);
            task.team().run(3, Helpers::Optional, &|| {
                while let part @ ..3 = next.fetch_add(1, Relaxed) {
                    shuttle::thread::yield_now();
                    device_log.push(part);
                }
            });
            device_log.push(3);
            task.finish(Ok(()));
        });
        queue.enqueue(operation(&queue), vec![]).unwrap();
        queue.enqueue(operation(&queue), vec![]).unwrap();
        queue.finish().unwrap();
        for command in log.entries().chunks_mut(4) {
            command[..3].sort_unstable();
            assert_eq!(command, [0, 1, 2, 3]);
        }
        assert_eq!(log.entries().len(), 8);
    });
}

#[test]
fn every_required_helper_comes() {
    check(PLENTY, || parts_meet(Helpers::Required));
}

#[test]
fn every_helper_comes_to_a_job_that_turns_out_slow() {
    check(PLENTY, || parts_meet(Helpers::RequiredIfSlow));
}

/// Two queues at once, each with a job whose parts wait for each other. The first has a second
/// such job, which a thread that waits for the first command must not be counted on for.
fn parts_meet(helpers: Helpers) {
    let start = move |task: Task| {
        let barrier = Barrier::new(3);
        task.team().run(3, helpers, &|| _ = barrier.wait());
        task.finish(Ok(()));
    };
    let queues = [(); 2].map(|()| queue_on(Order::InOrder, start));
    let events = [0, 1, 0].map(|at| queues[at].enqueue(operation(&queues[at]), vec![]).unwrap());
    events[0].wait().unwrap();
    events.iter().for_each(|event| watch(event).recv().unwrap());
}
