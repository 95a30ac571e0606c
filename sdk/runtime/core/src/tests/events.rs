use super::*;
use shuttle::thread::spawn;

#[test]
fn a_callback_that_is_added_as_the_event_ends_runs_once() {
    check(PLENTY, || {
        let (event, log) = (Event::manual(), Log::default());
        let adders = [0, 1].map(|entry| {
            let (event, log) = (event.clone(), log.clone());
            spawn(move || event.when(Stage::Finished, move |_| log.push(entry)))
        });
        event.resolve(Ok(())).unwrap();
        adders.into_iter().for_each(|adder| adder.join().unwrap());
        assert_eq!(log.sorted(), [0, 1]);
    });
}

#[test]
fn one_of_two_threads_resolves_an_event_and_every_waiter_sees_its_result() {
    check(PLENTY, || {
        let event = Event::manual();
        let results = [Ok(()), Err(ErrorKind::Foreign(-1).because("cancelled"))];
        let resolvers = results.map(|result| {
            let event = event.clone();
            spawn(move || (event.resolve(result.clone()).is_ok(), event.wait() == result))
        });
        let mut outcomes = resolvers.map(|resolver| resolver.join().unwrap());
        outcomes.sort_unstable();
        assert_eq!(outcomes, [(false, false), (true, true)]);
    });
}

#[test]
fn the_programs_callbacks_have_run_once_and_in_order_when_a_wait_returns() {
    check(PLENTY_OR_FEW, || {
        let (queue, log) = (queue(Order::InOrder), Log::default());
        let event = queue.enqueue(operation(&queue), vec![]).unwrap();
        for (entry, stage) in [(0, Stage::Running), (1, Stage::Finished)] {
            let log = log.clone();
            event.report(stage, move |_| log.push(entry));
        }
        event.wait().unwrap();
        assert_eq!(log.entries(), [0, 1]);
    });
}

#[test]
fn the_callbacks_of_every_command_have_run_when_a_queue_has_finished() {
    for model in
        [|| finish_after_callbacks(Order::InOrder), || finish_after_callbacks(Order::OutOfOrder)]
    {
        check(PLENTY_OR_FEW, model);
    }
}

fn finish_after_callbacks(order: Order) {
    let (queue, log) = (queue(order), Log::default());
    for (entry, work) in [(0, operation(&queue)), (1, Work::Marker)] {
        let (event, log) = (queue.enqueue(work, vec![]).unwrap(), log.clone());
        event.report(Stage::Finished, move |_| log.push(entry));
    }
    queue.finish().unwrap();
    assert_eq!(log.sorted(), [0, 1]);
}

#[test]
fn a_callback_may_wait_for_a_later_command_of_its_queue() {
    check(PLENTY_OR_FEW, || {
        let (queue, log, gate) = (queue(Order::InOrder), Log::default(), Event::manual());
        let first = queue.enqueue(operation(&queue), vec![gate.clone()]).unwrap();
        let (second, callback_log) = (queue.enqueue(log.work(0), vec![]).unwrap(), log.clone());
        first.report(Stage::Finished, move |_| {
            second.wait().unwrap();
            callback_log.push(1);
        });
        gate.resolve(Ok(())).unwrap();
        queue.finish().unwrap();
        assert_eq!(log.entries(), [0, 1]);
    });
}

#[test]
fn the_callbacks_of_a_device_that_finishes_later_have_run_when_its_queue_has_finished() {
    check(PLENTY_OR_FEW, || {
        let (sender, tasks) = channel::<Task>();
        let queue = queue_on(Order::InOrder, move |task| sender.send(task).unwrap());
        let device = spawn(move || tasks.recv().unwrap().finish(Ok(())));
        let (event, log) = (queue.enqueue(operation(&queue), vec![]).unwrap(), Log::default());
        let callback_log = log.clone();
        event.report(Stage::Finished, move |_| callback_log.push(0));
        queue.enqueue(Work::Marker, vec![]).unwrap();
        queue.finish().unwrap();
        assert_eq!(log.entries(), [0]);
        device.join().unwrap();
    });
}
