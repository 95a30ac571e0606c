//! A kernel on which one of our passes fails is built again, scalar and with the fewest passes.

use coprthr_abi::request::NO_FALLBACK_VARIABLE;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Passes {
    All,
    Fewest,
}

pub struct Fallback<'a> {
    is_allowed: bool,
    log: &'a mut String,
}

impl<'a> Fallback<'a> {
    pub fn new(log: &'a mut String) -> Self {
        Self {
            is_allowed: std::env::var_os(NO_FALLBACK_VARIABLE).is_none_or(|value| value.is_empty()),
            log,
        }
    }

    /// `subject` names the code for the log.
    pub fn build<T>(&mut self, subject: &str, mut build: impl FnMut(&mut Self, Passes) -> T) -> T {
        catch_unwind(AssertUnwindSafe(|| build(self, Passes::All))).unwrap_or_else(|panic| {
            if !self.is_allowed {
                resume_unwind(panic);
            }
            *self.log += &format!(
                "warning: the vectoriser failed on {subject}, which is built scalar; please report this\n"
            );
            build(self, Passes::Fewest)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fragile(_: &mut Fallback, passes: Passes) -> Passes {
        assert_eq!(passes, Passes::Fewest);
        passes
    }

    #[test]
    fn only_the_kernel_that_fails_is_built_again_and_named() {
        let mut log = String::new();
        let mut fallback = Fallback { is_allowed: true, log: &mut log };
        assert_eq!(fallback.build("kernel 'good'", |_, passes| passes), Passes::All);
        assert_eq!(fallback.build("kernel 'bad'", fragile), Passes::Fewest);
        assert!(log.contains("kernel 'bad', which is built scalar") && !log.contains("good"));
    }

    #[test]
    #[should_panic(expected = "left: All")]
    fn the_failure_stands_where_the_fallback_is_off() {
        Fallback { is_allowed: false, log: &mut String::new() }.build("a kernel", fragile);
    }
}
