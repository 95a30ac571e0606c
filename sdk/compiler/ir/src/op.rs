//! The operations.

use super::Variable;

/// An enum whose variants have names in the text form.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$note])* $variant,)* }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(text: &str) -> Option<Self> {
                match text { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Leaves belong to no block and can be used anywhere.
    /// These bits, in every lane.
    Const(u64),
    Param(u32),
    /// The address of one of the module's symbols.
    Symbol(u32),
    /// What the kernel's argument block holds at this offset.
    Arg(u32),
    /// A fact about the work-item, in a dimension.
    Query(Query, u8),
    /// The address of one of [`super::Function::arrays`].
    Array(u32),
    /// A value that the whole group kept across a barrier.
    Shared(u32),

    /// Works on each lane alone, never traps and has no effect.
    Pure(Arith, Flags),
    /// `[pointer, index]`: the pointer plus this many bytes for each step of the index.
    Index(i64),
    Phi,
    /// `[value]`: the same value, which probably grows by this much from lane to lane.
    Hint(i64),
    /// `[address, mask?]`. With lanes, a scalar address is contiguous and a wide one gathers.
    Load(Access),
    /// `[address, value, mask?]`, addressed like a load.
    Store(Access),
    /// `[address, operand?, replacement?]`; gives the old value.
    Atomic(Atomic, Ordering),
    /// Orders as acquire and release, or sequentially.
    Fence(Ordering),
    /// `[callee, arguments...]`
    Call(Call),
    /// `[arguments...]`: calls this [`Helper`](crate::program::Helper). Its results follow in the
    /// same block, each as an [`Op::Field`].
    Invoke(u32),
    /// `[results...]`, just before a helper returns.
    Yield,
    /// In a checked kernel `[callee, site]`, until its stops have been recorded.
    Barrier,
    /// Among the active work-items of a sub-group. It stays in its block.
    SubGroup(SubGroup),
    /// `[value]`: becomes [`Op::Shared`] once every work-item has reached the barrier.
    Publish(u32),
    Get(Variable),
    Set(Variable),

    // Only the vectoriser makes these.
    CrossLane(CrossLane),
    /// `[address, mask]`: one record for each lane, for [`Op::Field`]. It is addressed like a load.
    LoadRecords(Record),
    Field(u8),
    /// `[address, mask, one value for each used field...]`
    StoreRecords(Record),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// The result only matters if it does not overflow as a signed number. If it does it wraps, and
    /// may still be used in ways that do not matter, so no back end is given this promise.
    pub nsw: bool,
    /// Likewise as an unsigned number.
    pub nuw: bool,
    /// Relaxed floating point.
    pub fast: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: u8,
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// For a variadic callee, how many parameters it names.
    pub variadic_after: Option<u8>,
    /// The result depends on the arguments alone, and nothing else happens.
    pub pure: bool,
}

/// `fields` values of one type, side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub fields: u8,
    /// A bit for each field that is accessed; always the first.
    pub used: u16,
    pub align: u8,
}

named! {
    Query {
        WorkDim = "work_dim",
        GlobalSize = "global_size",
        GlobalOffset = "global_offset",
        GlobalId = "global_id",
        EnqueuedSize = "enqueued_size",
        LocalSize = "local_size",
        LocalId = "local_id",
        GroupCount = "group_count",
        GroupId = "group_id",
        SubGroupId = "sub_group_id",
        /// The work-item's place in its sub-group.
        SubGroupLane = "sub_group_lane",
        Arguments = "arguments",
        Launch = "launch",
        LocalMemory = "local_memory",
        LocalEnd = "local_end",
        PrivateMemory = "private_memory",
        PrivateEnd = "private_end",
        PrintfSink = "printf_sink",
        /// The work-item's place in storage that it shares with none that are live beside it.
        Slot = "slot",
        /// How many places that storage has.
        Slots = "slots",
    }
}

named! {
    Arith {
        Add = "add", Sub = "sub", Mul = "mul",
        // Division by zero, or of the least number by -1, gives some value.
        UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        And = "and", Or = "or", Xor = "xor", Shl = "shl", LShr = "lshr", AShr = "ashr",
        SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax", Abs = "abs",
        SAddSat = "sadd_sat", UAddSat = "uadd_sat", SSubSat = "ssub_sat", USubSat = "usub_sat",
        Popcount = "ctpop", LeadingZeros = "ctlz", TrailingZeros = "cttz",
        FunnelLeft = "fshl", FunnelRight = "fshr", SwapBytes = "bswap", ReverseBits = "bitreverse",
        /// Of 32-bit words: the sum of their bytes' products. The letters say which have signed bytes.
        DotUU = "dot_uu", DotSS = "dot_ss", DotUS = "dot_us",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FNeg = "fneg",
        Fma = "fma", MulAdd = "fmuladd", Sqrt = "sqrt", FAbs = "fabs", CopySign = "copysign",
        /// Within 2 ulp.
        Rsqrt = "rsqrt",
        /// Within 2^-14. Only passes make it, for a machine that has it.
        RsqrtEstimate = "rsqrt_estimate",
        /// `[x, k]`: `x` times 2 to the `k`, a whole float of up to nearly twice the greatest exponent.
        Scale = "scale",
        /// The first operand if the machine has a fused multiply-add, and otherwise the second.
        IfFused = "if_fused",
        FMin = "minnum", FMax = "maxnum",
        Floor = "floor", Ceil = "ceil", FTrunc = "ftrunc", Rint = "rint", Round = "round",
        Eq = "eq", Ne = "ne", SLt = "slt", SLe = "sle", ULt = "ult", ULe = "ule",
        // Ordered: false if either side is NaN. The unordered forms are their negations.
        FEq = "feq", FNe = "fne", FLt = "flt", FLe = "fle", FOrdered = "ford",
        Select = "select",
        /// Its operand, a condition that is nearly always true.
        Likely = "likely",
        Trunc = "trunc", ZExt = "zext", SExt = "sext", Bitcast = "bitcast",
        PtrToInt = "ptrtoint", IntToPtr = "inttoptr",
        SIntToFloat = "sitofp", UIntToFloat = "uitofp", FloatToSInt = "fptosi", FloatToUInt = "fptoui",
        FExt = "fpext", FNarrow = "fptrunc", HalfToFloat = "from_half", FloatToHalf = "to_half",
    }
}

named! {
    Atomic {
        Load = "load", Store = "store", Exchange = "xchg", CompareExchange = "cmpxchg",
        Add = "add", Sub = "sub", And = "and", Or = "or", Xor = "xor",
        SMin = "smin", SMax = "smax", UMin = "umin", UMax = "umax",
        FAdd = "fadd", FMin = "minnum", FMax = "maxnum",
    }
}

named! {
    Ordering {
        /// On local memory, which only one thread ever sees.
        Group = "group",
        Relaxed = "relaxed",
        Sequential = "sequential",
    }
}

named! {
    SubGroup {
        /// `[value, lane]`: the value in that lane, which may be inactive.
        Shuffle = "shuffle",
        /// `[value, other]`: the value, and in inactive lanes the other.
        Fill = "fill",
        /// `[value]`: a bit for each active lane in which it is not 0.
        Ballot = "ballot",
        Barrier = "barrier",
    }
}

named! {
    /// Operations between lanes.
    CrossLane {
        Splat = "splat",
        /// 0, 1, 2 and so on; takes no operand.
        LaneNumbers = "lane_numbers",
        FirstLane = "first_lane",
        /// `[vector, lane]`
        Extract = "extract",
        /// `[vector, lanes]`: each lane gets the one that it names.
        Permute = "permute",
        Reverse = "reverse",
        Any = "any",
        All = "all",
        /// A mask as an integer, lane 0 in the lowest bit.
        Bits = "bits",
    }
}

impl Op {
    pub fn is_leaf(self) -> bool {
        use Op::*;
        matches!(self, Const(_) | Param(_) | Symbol(_) | Arg(_) | Query(..) | Array(_) | Shared(_))
    }

    /// Whether it changes, or must be ordered with, something that other code can see.
    pub fn has_effect(self) -> bool {
        match self {
            Self::Load(access) => access.volatile,
            Self::Call(call) => !call.pure,
            Self::Store(_)
            | Self::StoreRecords(_)
            | Self::Atomic(..)
            | Self::Fence(_)
            | Self::Invoke(_)
            | Self::Yield
            | Self::Barrier
            | Self::SubGroup(_)
            | Self::Publish(_) => true,
            _ => false,
        }
    }
}

impl Arith {
    pub fn is_comparison(self) -> bool {
        use Arith::*;
        matches!(self, Eq | Ne | SLt | SLe | ULt | ULe | FEq | FNe | FLt | FLe | FOrdered)
    }

    /// For a dot product, whether each operand's bytes are signed.
    pub fn dot_signs(self) -> Option<[bool; 2]> {
        match self {
            Self::DotUU => Some([false, false]),
            Self::DotSS => Some([true, true]),
            Self::DotUS => Some([false, true]),
            _ => None,
        }
    }

    pub fn is_integer_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}

impl Atomic {
    /// The operation that combines the old value with the operand.
    pub fn arith(self) -> Option<Arith> {
        match self {
            Self::Load | Self::Store | Self::Exchange | Self::CompareExchange => None,
            _ => Arith::from_name(self.name()),
        }
    }
}

impl Access {
    pub fn aligned(align: u32) -> Self {
        Self { align: align.clamp(1, 128) as u8, volatile: false }
    }
}
