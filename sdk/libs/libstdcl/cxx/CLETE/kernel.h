// Part of CLETE: the source and arguments of the kernel for one assignment.
#ifndef _CLETE_KERNEL_H
#define _CLETE_KERNEL_H

#include <CLETE/types.h>

#include <exception>
#include <vector>

// Runs `source` over `items` work-items, or calls on_host if no device can. The first argument is
// the target. It attaches and copies as the mode requires, and leaves attachments as they were.
// The mode has 1 for FULLAUTO, and 2 to make a failure return -1 and not end the process.
extern "C" int __stdcl_evaluate(CLCONTEXT* preferred, int mode, const char* source, size_t items,
                                size_t count, const struct __stdcl_arg* arguments,
                                void (*on_host)(const void*), const void* assignment);

namespace clete {

// An assignment's host loop, as libstdcl calls it. An exception cannot pass through the library,
// so one that an element's operator throws is kept until that has returned.
class HostLoop {
public:
    HostLoop(void (*loop)(const void*), const void* assignment)
        : loop_(loop), assignment_(assignment), has_thrown_(false)
    {
    }

    static void run(const void* host_loop)
    {
        HostLoop& self = *static_cast<HostLoop*>(const_cast<void*>(host_loop));
        try {
            self.loop_(self.assignment_);
        } catch (...) {
            self.has_thrown_ = true;
#if __cplusplus >= 201103L
            self.thrown_ = std::current_exception();
#endif
        }
    }

    void rethrow() const
    {
#if __cplusplus >= 201103L
        if (thrown_)
            std::rethrow_exception(thrown_);
#endif
        if (has_thrown_)
            throw std::runtime_error("CLETE: an operation on an element threw an exception");
    }

private:
    void (*loop_)(const void*);
    const void* assignment_;
    bool has_thrown_;
#if __cplusplus >= 201103L
    std::exception_ptr thrown_;
#endif
};

// Values never appear in the source, which is therefore the key of the kernel cache.
class Kernel {
public:
    // `extents` are the target's, and `width` is the lanes of its elements.
    Kernel(const std::size_t* extents, int rank, int width)
        : extents_(extents), rank_(rank), width_(width), items_(std::size_t(width)), is_valid_(true)
    {
        for (int axis = 0; axis < rank; axis++)
            items_ *= extents[axis];
    }

    // Each of these returns OpenCL C text.

    template <class T> std::string cast(const std::string& value)
    {
        return Same<T, bool>::value ? "(" + value + " != 0)" : "((" + type<T>() + ")" + value + ")";
    }

    template <class T> std::string scalar(const T& value)
    {
        std::string text = parameter(Lanes<T>::at(value, 0));
        for (int lane = 1; lane < Lanes<T>::width; lane++)
            text = "(lane == " + number(lane) + " ? " + parameter(Lanes<T>::at(value, lane)) +
                   " : " + text + ")";
        return text;
    }

    // The name of a function of `a` and `b`, which spares an operand from being written twice.
    template <class T> std::string choice(const std::string& name, const std::string& result)
    {
        const std::string kind = type<T>(), function = name + "_" + kind;
        if (functions_.find(function + "(") == std::string::npos)
            functions_ += kind + " " + function + "(" + kind + " a, " + kind + " b) { return " + result + "; }\n";
        return function;
    }

    // The element of an array that this work-item stands for. The first array is the target.
    template <class T> std::string element(const T* data, int rank)
    {
        std::size_t at = 0;
        while (at < arguments_.size() && arguments_[at].array != data)
            at++;
        if (at == arguments_.size()) {
            const Argument argument = {data, sizeof data, 0};
            const std::string name = type<typename Lanes<T>::type>();
            declare((at ? "__global const " : "__global ") + name + "*", argument);
        }
        return "a" + number(at) + "[" + index(rank, Lanes<T>::width) + "]";
    }

    void run(CLCONTEXT* preferred, bool is_fullauto, const std::string& statement,
             void (*on_host)(const void*), const void* assignment)
    {
        const std::string body = std::string("    ") + index_type() + " i = get_global_id(0);\n" + lane() +
                                 "    if (i < " + size(items_) + ")\n        " + statement + ";\n";
        launch(preferred, is_fullauto, body, items_, on_host, assignment);
    }

    // The work-items of `fold`. They come in rows, each of which takes a block of elements row by row.
    std::size_t folding_items() const
    {
        const std::size_t block = rounds() * ROW, rest = items_ % block;
        return items_ / block * ROW + (rest < std::size_t(ROW) ? rest : std::size_t(ROW));
    }

    // Leaves each work-item's total in the target. `folded` is the next total, from `total` and `value`.
    template <class T>
    void fold(CLCONTEXT* preferred, bool is_fullauto, const std::string& value, const std::string& folded,
              void (*on_host)(const void*), const void* reduction)
    {
        const std::string id = index_type(), name = type<T>(), row = number(ROW), turns = size(rounds());
        const std::string count = size(items_), body =
            "    " + id + " own = get_global_id(0);\n    " + name + " total = 0;\n" +
            "    if (own >= " + size(folding_items()) + ")\n        return;\n" +
            "    for (" + id + " turn = 0; turn < " + turns + "; turn++) {\n" +
            "    " + id + " i = (own / " + row + " * " + turns + " + turn) * " + row + " + own % " + row + ";\n" + lane() +
            "    if (i < " + count + ") {\n        " + name + " value = " + value + ";\n" +
            "        total = turn == 0 ? value : " + folded + ";\n    }\n    }\n    a0[own] = total;\n";
        launch(preferred, is_fullauto, body, folding_items(), on_host, reduction);
    }

private:
    // A work-item of `fold` takes several elements once there are ENOUGH_ITEMS.
    enum { ROW = 32, ENOUGH_ITEMS = 1 << 16, MAX_ROUNDS = 256 };

    std::size_t rounds() const
    {
        const std::size_t wanted = items_ / ENOUGH_ITEMS + 1;
        return wanted < std::size_t(MAX_ROUNDS) ? wanted : std::size_t(MAX_ROUNDS);
    }

    std::string lane() const { return width_ > 1 ? "    int lane = i % " + number(width_) + ";\n" : ""; }

    void launch(CLCONTEXT* preferred, bool is_fullauto, const std::string& body, std::size_t items,
                void (*on_host)(const void*), const void* assignment)
    {
        const std::string source = pragmas_ + functions_ + "__kernel void clete_assign(" + parameters_ + ")\n{\n" + body + "}\n";
        std::vector<__stdcl_arg> list(arguments_.size());
        for (std::size_t at = 0; at < list.size(); at++) {
            const Argument& argument = arguments_[at];
            list[at].kind = argument.array ? __STDCL_KIND_POINTER : __STDCL_KIND_BYTES;
            list[at].size = argument.size;
            list[at].value = argument.array ? static_cast<const void*>(&argument.array) : &argument.bits;
        }
        HostLoop loop(on_host, assignment);
        const int mode = int(is_fullauto) + 2;
        const int status = __stdcl_evaluate(preferred, mode, is_valid_ ? source.c_str() : 0, items,
                                            list.size(), &list[0], HostLoop::run, &loop);
        loop.rethrow();
        check_status(status);
    }

    struct Argument {
        const void* array;
        std::size_t size;
        cl_ulong bits;
    };

    template <class T> std::string type()
    {
        if (Same<T, double>::value)
            pragmas_ = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
        const char* name = device_name<T>();
        is_valid_ = is_valid_ && name;
        return name ? name : "";
    }

    template <class T> std::string parameter(const T& value)
    {
        Argument argument = {0, sizeof value, 0};
        memcpy(&argument.bits, static_cast<const void*>(&value), sizeof value < 8 ? sizeof value : 8);
        return declare(type<T>(), argument);
    }

    std::string declare(const std::string& type_name, const Argument& argument)
    {
        const std::string name = "a" + number(arguments_.size());
        parameters_ += (arguments_.empty() ? "" : ", ") + type_name + " " + name;
        arguments_.push_back(argument);
        return name;
    }

    // An operand of lower rank is broadcast along the target's trailing axes.
    std::string index(int rank, int width)
    {
        if (rank == rank_ && width == width_)
            return "i";
        std::size_t repeats = std::size_t(width_);
        for (int axis = rank; axis < rank_; axis++)
            repeats *= extents_[axis];
        const std::string whole = "i / " + size(repeats);
        return width == 1 ? whole : whole + " * " + number(width) + " + lane";
    }

    // 32-bit indices are much faster, and enough for all but the largest arrays.
    bool is_small() const { return items_ < 0x80000000u; }
    const char* index_type() const { return is_small() ? "uint" : "ulong"; }
    std::string size(std::size_t value)
    {
        return is_small() ? parameter(cl_uint(value)) : parameter(cl_ulong(value));
    }

    static std::string number(std::size_t value)
    {
        return (value < 10 ? std::string() : number(value / 10)) + char('0' + value % 10);
    }

    const std::size_t* extents_;
    int rank_, width_;
    std::size_t items_;
    bool is_valid_;
    std::string pragmas_, functions_, parameters_;
    std::vector<Argument> arguments_;
};

} // namespace clete

#endif
