# Lending a simext._base.threads.Threads to the core.

cdef class Task:
    cdef simext_task *function
    cdef void *work
    cdef str name

    def __call__(self, int64_t number):
        with nogil:
            status = self.function(self.work, number)
        check(status, self.name)


cdef class Lender:
    """Holds an exception while the C frames between it and the caller unwind."""

    cdef object threads, error
    cdef str name  # the measure's, for messages
    cdef simext_threads view

    def __cinit__(self, threads, name=""):
        self.threads, self.name = threads, name
        self.view = simext_threads(threads.count, run_lent, <void *>self)

    cdef int check(self, simext_status status) except -1:
        if self.error is not None:
            raise self.error
        return check(status, self.name)


cdef simext_status run_lent(
    void *context, simext_task *function, void *work, int64_t n_tasks, double seconds
) noexcept with gil:
    cdef Lender lender = <Lender>context
    cdef Task task
    try:
        task = Task()
        task.function, task.work, task.name = function, work, lender.name
        lender.threads.run(task, n_tasks, seconds)
    except BaseException as error:
        lender.error = error
        return SIMEXT_CANCELLED
    return SIMEXT_OK
