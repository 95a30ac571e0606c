//! What a run of a kernel exercised.

use crate::syntax::{Expr, Form, Operator, Space, Step, Unary};
use crate::types::Scalar;

macro_rules! features {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Feature { $($name),* }

        impl Feature {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

features! {
    SignedArithmetic NarrowArithmetic LongArithmetic FloatArithmetic DoubleArithmetic Denormal
    VectorArithmetic VectorComparison VectorConversion VectorSelect Swizzle ComponentStore
    RealToInteger GuardedOverflow Call
    PrivateArray PrivateStruct GlobalStruct ArrayInStruct StructCopy
    PointerUsedAfterLoop StoreThroughPointer SearchLoop
    Break Continue Return Switch FallThrough GotoForwards GotoOutOfLoop GotoIntoLoop
    Barrier BarrierInLoop Exchange ScalarOfOneItem LoadKeptAcrossBarrier LoadThenOverwritten
    LocalAtomic GlobalAtomic AtomicResult
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Features(u64);

impl Features {
    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    pub(crate) fn add(&mut self, feature: Feature) {
        self.add_if(feature, true);
    }

    fn add_if(&mut self, feature: Feature, holds: bool) {
        self.0 |= u64::from(holds) << feature as u32;
    }

    /// Of the outermost operation alone.
    pub(crate) fn add_those_of(&mut self, expr: &Expr) {
        use Feature::*;
        let (scalar, is_vector) = (expr.ty.scalar, expr.ty.is_vector());
        match &*expr.form {
            Form::Binary(Operator::Less | Operator::LessEqual | Operator::Equal, ..) => {
                self.add_if(VectorComparison, is_vector)
            }
            // Indices and digests are made of other operators.
            Form::Binary(Operator::Sub | Operator::Mul | Operator::Div, ..) => {
                self.add_if(SignedArithmetic, scalar.is_signed());
                self.add_if(NarrowArithmetic, scalar.bytes() < 4);
                self.add_if(LongArithmetic, matches!(scalar, Scalar::Long | Scalar::Ulong));
                self.add_if(FloatArithmetic, scalar == Scalar::Float);
                self.add_if(DoubleArithmetic, scalar == Scalar::Double);
                self.add_if(VectorArithmetic, is_vector);
            }
            Form::Unary(Unary::Convert | Unary::Saturate, from) => {
                self.add_if(VectorConversion, is_vector);
                self.add_if(RealToInteger, from.ty.scalar.is_real() && !scalar.is_real());
            }
            Form::Select(..) => self.add(VectorSelect),
            Form::Swizzle(..) => self.add_if(Swizzle, is_vector),
            Form::Call(..) => self.add(Call),
            Form::Load(place) => {
                let is_private = place.space == Space::Private;
                self.add_if(GlobalStruct, place.space == Space::Records);
                self.add_if(PrivateStruct, place.name == "mine");
                self.add_if(
                    PrivateArray,
                    is_private && matches!(place.path[..], [Step::Index(..)]),
                );
                self.add_if(
                    ArrayInStruct,
                    matches!(place.path[..], [.., Step::Member(..), Step::Index(..)]),
                );
            }
            _ => {}
        }
    }
}
