# A library's loans. Stamps are days.
join(member:string)
leave(member:string)
borrow(member:string, book:int)
return(member:string, book:int)
