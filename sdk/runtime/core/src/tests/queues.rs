use super::*;
use shuttle::thread::spawn;

#[test]
fn an_in_order_queue_runs_each_command_once_and_in_order() {
    check(PLENTY_OR_FEW, || {
        let (queue, log) = (queue(Order::InOrder), Log::default());
        let first = queue.enqueue(log.work(0), vec![]).unwrap();
        let second = queue.enqueue(log.work(1), vec![]).unwrap();
        let waiters = [first, second].map(|event| spawn(move || event.wait()));
        queue.enqueue(log.work(2), vec![]).unwrap();
        assert_eq!(queue.finish(), Ok(()));
        assert_eq!(log.entries(), [0, 1, 2]);
        assert_eq!(waiters.map(|waiter| waiter.join().unwrap()), [Ok(()), Ok(())]);
    });
}

#[test]
fn commands_run_though_nobody_waits_for_them() {
    check(PLENTY, || {
        let queues = [queue(Order::InOrder), queue(Order::OutOfOrder)];
        // Each round finds the workers in another state: starting, spinning, polling or asleep.
        for round in 0..3 {
            let queue = &queues[round % 2];
            let work = if round == 1 { Log::default().work(0) } else { operation(queue) };
            watch(&queue.enqueue(work, vec![]).unwrap()).recv().unwrap();
        }
    });
}

#[test]
fn what_a_waiter_leaves_in_the_queue_still_runs() {
    check(PLENTY, || {
        let queue = queue(Order::InOrder);
        let [first, second] = [(); 2].map(|()| queue.enqueue(operation(&queue), vec![]).unwrap());
        first.wait().unwrap();
        watch(&second).recv().unwrap();
    });
}

#[test]
fn a_blocked_command_holds_up_no_other_queue() {
    check(PLENTY, || {
        let [blocked, other] = [(); 2].map(|()| queue(Order::InOrder));
        let (release, released) = channel();
        let block = Work::Host(Box::new(move || released.recv().unwrap()));
        let ended = watch(&blocked.enqueue(block, vec![]).unwrap());
        let event = other.enqueue(operation(&other), vec![]).unwrap();
        event.when(Stage::Finished, move |_| release.send(()).unwrap());
        ended.recv().unwrap();
    });
}

#[test]
fn a_wait_follows_a_chain_through_queues_to_a_user_event() {
    check(PLENTY_OR_FEW, || {
        let (log, gate) = (Log::default(), Event::manual());
        let mut last = gate.clone();
        for (entry, order) in (0..).zip([Order::InOrder, Order::OutOfOrder, Order::InOrder]) {
            last = queue(order).enqueue(log.work(entry), vec![last]).unwrap();
        }
        let opener = spawn(move || gate.resolve(Ok(())));
        assert_eq!(last.wait(), Ok(()));
        assert_eq!(log.entries(), [0, 1, 2]);
        opener.join().unwrap().unwrap();
    });
}

#[test]
fn a_barrier_orders_an_out_of_order_queue() {
    check(PLENTY_OR_FEW, || {
        let (queue, log, gate) = (queue(Order::OutOfOrder), Log::default(), Event::manual());
        queue.enqueue(log.work(1), vec![gate.clone()]).unwrap();
        let free = queue.enqueue(log.work(0), vec![]).unwrap();
        let opener = spawn(move || gate.resolve(free.wait()));
        queue.enqueue(Work::Barrier, vec![]).unwrap();
        queue.enqueue(log.work(2), vec![]).unwrap();
        assert_eq!(queue.finish(), Ok(()));
        assert_eq!(log.entries(), [0, 1, 2]);
        opener.join().unwrap().unwrap();
    });
}

#[test]
fn host_work_waits_for_a_device_that_finishes_later() {
    check(PLENTY_OR_FEW, || {
        let (sender, tasks) = channel::<Task>();
        let queue = queue_on(Order::InOrder, move |task| sender.send(task).unwrap());
        let log = Log::default();
        let device_log = log.clone();
        let device = spawn(move || {
            for entry in [0, 1] {
                let task = tasks.recv().unwrap();
                device_log.push(entry);
                task.finish(Ok(()));
            }
        });
        for work in [operation(&queue), operation(&queue), log.work(2)] {
            queue.enqueue(work, vec![]).unwrap();
        }
        assert_eq!(queue.finish(), Ok(()));
        assert_eq!(log.entries(), [0, 1, 2]);
        device.join().unwrap();
    });
}

#[test]
fn a_devices_failure_reaches_what_depends_on_it_and_is_reported_once() {
    check(PLENTY_OR_FEW, || {
        let (broken, log) = (queue_on(Order::InOrder, drop), Log::default());
        let mut last = broken.enqueue(operation(&broken), vec![]).unwrap();
        let queues = [Order::OutOfOrder, Order::InOrder].map(queue);
        for queue in &queues {
            last = queue.enqueue(log.work(0), vec![last]).unwrap();
        }
        let kind = |result: Result<()>| result.map_err(|error| error.kind);
        for queue in queues.iter().rev() {
            assert_eq!(kind(queue.finish()), Err(ErrorKind::DependencyFailed));
            assert_eq!(queue.finish(), Ok(()));
        }
        assert_eq!(kind(last.wait()), Err(ErrorKind::DependencyFailed));
        assert_eq!(kind(broken.finish()), Err(ErrorKind::OutOfResources));
        assert_eq!(log.entries(), []);
    });
}

#[test]
fn long_commands_of_an_out_of_order_queue_run_side_by_side() {
    check(PLENTY, || {
        let info = DeviceInfo { shares_host_memory: true, compute_units: 2, ..Default::default() };
        let device = Arc::new(Model(info, |task: Task| task.finish(Ok(()))));
        let (queue, log) = (Queue::new(device, Order::OutOfOrder, false), Log::default());
        let both = Arc::new(shuttle::sync::Barrier::new(2));
        for both in [both.clone(), both] {
            queue.enqueue(Work::Host(Box::new(move || _ = both.wait())), vec![]).unwrap();
        }
        queue.enqueue(Work::Barrier, vec![]).unwrap();
        for work in [log.work(0), operation(&queue), log.work(1)] {
            queue.enqueue(work, vec![]).unwrap();
        }
        assert_eq!(queue.finish(), Ok(()));
        assert_eq!(log.sorted(), [0, 1]);
    });
}
